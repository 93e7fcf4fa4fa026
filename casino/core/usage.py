"""The failure that the person at the command line can put right."""


class UsageError(Exception):
    """Its message says what is wrong and what to do. Commands print it and exit with status 2."""
