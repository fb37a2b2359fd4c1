"""The `kwcls` command: argument parsing and printing."""
