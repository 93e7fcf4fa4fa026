"""Figures by a brand's own days. `verification.calendars` explains how they relate to the signed totals."""

from django.db import models

from verification.models.figures import RoundFigures, coins_field


class Calendar(models.Model):
    """A calendar stands for one brand's days in one time zone.

    The shifts, scores, visits and counts of players are each kept under a calendar, and are deleted with it.
    """

    brand = models.TextField()
    time_zone = models.TextField()
    is_current = models.BooleanField(default=True)
    bundles_before = models.BigIntegerField(default=0)  # the id of the last bundle that was made before the calendar
    uncounted_through = models.BigIntegerField(default=0)  # the id of the last of those that is still to be counted

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_current_calendar", fields=["brand"], condition=models.Q(is_current=True))
        ]

    def __str__(self) -> str:
        return f"{self.brand} in {self.time_zone}"


class GameShift(RoundFigures):
    """The part of a `GameDay` that settled on another day of the brand's."""

    pk = models.CompositePrimaryKey("calendar", "currency", "day", "game", "brands_day")
    calendar = models.BigIntegerField()
    currency = models.TextField()
    day = models.DateField()  # in UTC
    game = models.TextField()
    brands_day = models.DateField()

    def __str__(self) -> str:
        return f"{self.game}, from {self.day} to {self.brands_day}"


class CoinShift(models.Model):
    """The part of a `CoinDay` that moved on another day of the brand's."""

    pk = models.CompositePrimaryKey("calendar", "currency", "day", "kind", "brands_day")
    calendar = models.BigIntegerField()
    currency = models.TextField()
    day = models.DateField()  # in UTC
    kind = models.TextField()
    brands_day = models.DateField()
    coins = coins_field()

    def __str__(self) -> str:
        return f"{self.kind}, from {self.day} to {self.brands_day}"


class Score(models.Model):
    """What one player's paid rounds came to on one of the brand's days, in one game or in `EVERY_GAME`."""

    pk = models.CompositePrimaryKey("calendar", "currency", "game", "day", "player")
    calendar = models.BigIntegerField()
    staked = models.BigIntegerField()
    paid = models.BigIntegerField()
    multiplier = models.FloatField()  # the highest payout of one round, divided by its stake
    player = models.UUIDField()
    day = models.DateField()
    currency = models.TextField()
    game = models.TextField()

    def __str__(self) -> str:
        return f"{self.player} on {self.day}"


class Visit(models.Model):
    """Records that a player bet on one of the brand's days, so that the player is counted once."""

    pk = models.CompositePrimaryKey("calendar", "day", "player")
    calendar = models.BigIntegerField()
    day = models.DateField()
    player = models.UUIDField()

    def __str__(self) -> str:
        return f"{self.player} on {self.day}"


class PlayerDay(models.Model):
    """How many of a brand's players bet on one of its days."""

    calendar = models.BigIntegerField()
    day = models.DateField()
    players = models.BigIntegerField(default=0)

    class Meta:
        verbose_name = "report"
        constraints = [models.UniqueConstraint(name="one_count_of_players_a_day", fields=["calendar", "day"])]

    def __str__(self) -> str:
        return str(self.day)
