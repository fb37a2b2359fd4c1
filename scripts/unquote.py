"""Run a module without the quotes around its arguments, which `spacy project` keeps on Windows."""

import runpy
import sys

if __name__ == "__main__":
    sys.argv = [word[1:-1] if word[:1] == word[-1:] == "'" else word for word in sys.argv[1:]]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
