"""A game, which operators can switch off, and its published rules, which nobody can change."""

from django.db import models

from casino.core.history import History
from casino.core.leases import Leased


class Game(models.Model):
    slug = models.TextField(primary_key=True)
    kind = models.TextField()
    enabled = models.BooleanField(default=True)
    shows_returns = models.BooleanField(default=True)  # on the players' routes
    variant_of = models.TextField(null=True)  # as in the current rules

    def __str__(self) -> str:
        return self.slug


class RulesVersion(History):
    """The one with the highest number is current."""

    game = models.ForeignKey(Game, models.PROTECT, related_name="versions", db_index=False)
    number = models.PositiveIntegerField("version")
    rules_hash = models.TextField(db_index=True)
    document = models.TextField()  # canonical JSON: the very bytes that were hashed
    published_at = models.DateTimeField("published")

    class Meta:
        constraints = [models.UniqueConstraint(name="version_number_unique", fields=["game", "number"])]

    def __str__(self) -> str:
        return f"{self.game_id}, version {self.number}"


class Calculation(Leased):
    """The price of a version or a draft, or a draft's tuning. `games.rules.calculator` has what its two texts hold."""

    key = models.TextField(primary_key=True)  # for a price, the rules' hash
    request = models.TextField()
    asked_at = models.DateTimeField()
    progress = models.FloatField(default=0)
    answer = models.TextField(null=True)
    code_hash = models.TextField(blank=True)  # of the engine that answered

    def __str__(self) -> str:
        return self.key


class Simulation(models.Model):
    """A simulation of a version's or a draft's rules, which the workers carry out a slice at a time."""

    rules_hash = models.TextField(primary_key=True)
    document = models.TextField()
    asked_at = models.DateTimeField()
    rounds = models.BigIntegerField()
    done = models.BigIntegerField(default=0)
    tallies = models.JSONField(default=dict)
    judged = models.BooleanField(default=False)  # whether its published versions have been held to the lowest return

    def __str__(self) -> str:
        return self.rules_hash

    @property
    def is_finished(self) -> bool:
        return self.done >= self.rounds


class DraftStatus(models.TextChoices):
    OPEN = "open"
    PUBLISHED = "published"
    DISCARDED = "discarded"


class Draft(models.Model):
    text = models.TextField()  # as it was typed, valid or not
    revision = models.PositiveIntegerField(default=1)
    slug = models.TextField("game", blank=True)
    rules_hash = models.TextField(blank=True)  # once it can be priced
    has_bad_price = models.BooleanField(db_default=False)
    tuning = models.ForeignKey(Calculation, models.SET_NULL, null=True, related_name="+")
    takes_tuning = models.BooleanField(db_default=False, default=False)  # whether the result is saved unasked
    authors = models.JSONField(default=list)  # everyone who has changed it
    changed_at = models.DateTimeField("changed")
    status = models.TextField(choices=DraftStatus, default=DraftStatus.OPEN)

    class Meta:
        verbose_name = "draft"
        verbose_name_plural = "rules workshop"

    def __str__(self) -> str:
        return f"Draft {self.pk}" + f" of {self.slug}" * bool(self.slug)
