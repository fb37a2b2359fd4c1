"""Write the presets in `configs/` from their one template.

python -m scripts.make_configs
"""

from pathlib import Path

import jinja2

FOLDER = Path(__file__).parents[1] / "configs"
PRESETS = ("default", "cnn", "paper", "transformer", "clauses")


def render(preset: str) -> str:
    source = (FOLDER / "preset.jinja").read_text()
    template = jinja2.Template(source, trim_blocks=True, keep_trailing_newline=True)
    return template.render(preset=preset)


if __name__ == "__main__":
    for name in PRESETS:
        (FOLDER / f"{name}.cfg").write_text(render(name))
