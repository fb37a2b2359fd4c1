"""Running `kwcls` as a user does."""

import os
import subprocess
import sys


def kwcls(*arguments: object) -> None:
    command = [sys.executable, "-m", "spacy_kwcls", *map(str, arguments)]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, env=one_thread, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
