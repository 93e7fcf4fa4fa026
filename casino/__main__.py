"""The `casino` command, as `python -m casino`."""

from casino.runtime.cli import main

if __name__ == "__main__":
    main()
