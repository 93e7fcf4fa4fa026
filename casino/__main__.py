"""The `casino` command, as `python -m casino`."""

from casino.runtime.scheduling import collect_garbage_less_often

if __name__ == "__main__":
    collect_garbage_less_often()  # before Django is imported, which makes many objects and no garbage

    from casino.runtime.cli import main

    main()
