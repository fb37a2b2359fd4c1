"""The entry point. Commands are imported once the arguments are parsed, so help is instant."""

import gc
import logging
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from .arguments import parse

_MODULES = {
    "predicting": ["predict"],
    "building": ["terms", "train", "convert", "init-config"],
    "examining": ["calibrate", "evaluate", "keywords", "bigrams"],
    "reviewing": ["queue", "serve", "export"],
}


def script() -> int:
    """`main` in a process of its own."""
    # Collecting among the libraries' million objects, as they load and at exit, costs a second.
    gc.set_threshold(200_000)
    # A scheduler's request to stop then cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return main()
    finally:
        gc.freeze()


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(argv)
    from ..errors import InputError, is_full_disk, is_out_of_memory

    logger, handler = logging.getLogger("spacy_kwcls"), logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        module = next(name for name, own in _MODULES.items() if arguments.command in own)
        command = getattr(
            import_module(f".{module}", __package__), arguments.command.replace("-", "_")
        )
        command(arguments)
    except Exception as error:
        if is_out_of_memory(error):
            place = " on the GPU or in the machine" * (getattr(arguments, "gpu_id", -1) >= 0)
            message = f"out of memory{place}. Nothing was replaced."
        elif is_full_disk(error):
            message = "out of disk space, beside --output or in TMPDIR. Nothing was replaced."
        elif isinstance(error, InputError | OSError):
            message = str(error)
        else:
            raise
        print(f"kwcls: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("kwcls: interrupted.", file=sys.stderr)
        return 130
    finally:
        logger.removeHandler(handler)
    return 0
