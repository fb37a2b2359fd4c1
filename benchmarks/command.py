"""Running `kwcls` as a user does."""

import os
import subprocess
import sys


def kwcls(*arguments: object, one_thread: bool = True) -> None:
    command = [sys.executable, "-m", "spacy_kwcls", *map(str, arguments)]
    environment = os.environ | ({"OMP_NUM_THREADS": "1"} if one_thread else {})
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
