#!/usr/bin/env python
"""The `casino` command, under the name that Django users expect."""

from casino.runtime.cli import main

if __name__ == "__main__":
    main()
