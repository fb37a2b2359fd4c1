"""The entry point. Commands are imported once the arguments are parsed, so help is instant."""

import gc
import logging
import sys
from collections.abc import Sequence

from ..errors import InputError
from .arguments import parse


def script() -> int:
    """`main` in a process of its own."""
    # Collecting among the libraries' million objects, as they load and at exit, costs a second.
    gc.set_threshold(200_000)
    try:
        return main()
    finally:
        gc.freeze()


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(argv)
    logger, handler = logging.getLogger("spacy_kwcls"), logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        from . import commands

        getattr(commands, arguments.command.replace("-", "_"))(arguments)
    except (InputError, OSError) as error:
        print(f"kwcls: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("kwcls: interrupted.", file=sys.stderr)
        return 130
    finally:
        logger.removeHandler(handler)
    return 0
