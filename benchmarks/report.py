"""Printing figures, and keeping count of the targets that they miss."""

missed: list[str] = []


def say(text: str) -> None:
    print(text, flush=True)


def target(description: str, *, met: bool) -> None:
    say(f"  Target, {description}: {'met' if met else 'MISSED'}")
    if not met:
        missed.append(description)
