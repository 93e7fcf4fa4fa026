"""Finishing a retirement of seeds from a command, with progress on the terminal."""

from django.core.management.base import OutputWrapper

from casino.core.terminal import progress_bar
from games.rounds import retiring
from games.seeds.models import RetiredPair


def finish_retirement(output: OutputWrapper) -> None:
    """Carry any unfinished retirement to its end, and say what it did."""
    with progress_bar("Retiring seeds") as progress:
        retirement = retiring.finish(progress)
    if retirement:
        players, hidden = retirement.players, RetiredPair.objects.count()
        summary = f"Players with new seeds: {players:,}. Old seeds hidden until a round ends: {hidden:,}."
        output.write(f"{retirement.cause} {summary}".lstrip())
