"""A game, which operators can switch off, and its published rules, which nobody can change."""

from django.db import models

from casino.core.history import History


class Game(models.Model):
    slug = models.TextField(primary_key=True)
    kind = models.TextField()
    enabled = models.BooleanField(default=True)
    shows_returns = models.BooleanField(default=True)  # on the players' routes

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
