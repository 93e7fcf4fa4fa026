"""Running totals, to which the audit adds each round and transfer once. No page has to add up history."""

from django.db import models


def coins_field() -> "models.DecimalField[int, int]":
    return models.DecimalField(max_digits=40, decimal_places=0, default=0)  # sums can pass 2^63


class RoundFigures(models.Model):
    """What some settled rounds came to. Free rounds are counted apart from the rest."""

    rounds = models.BigIntegerField(default=0)
    staked = coins_field()
    paid = coins_field()
    free_rounds = models.BigIntegerField(default=0)
    free_staked = coins_field()
    free_paid = coins_field()

    class Meta:
        abstract = True


class GameFigures(RoundFigures):
    """A game's settled rounds in one brand and currency."""

    brand = models.TextField()
    currency = models.TextField()
    game = models.TextField()

    class Meta:
        abstract = True


class GameDay(GameFigures):
    """The rounds that settled on one UTC day."""

    pk = models.CompositePrimaryKey("day", "brand", "currency", "game")
    day = models.DateField()

    class Meta:
        indexes = [models.Index(name="game_days_of_a_book", fields=["brand", "currency", "day"])]

    def __str__(self) -> str:
        return f"{self.game} on {self.day}"


class GameCounter(GameFigures):
    """The rounds of all time, so that /metrics need not add up every day. These figures are not signed or audited."""

    pk = models.CompositePrimaryKey("brand", "currency", "game")

    def __str__(self) -> str:
        return f"{self.game} in {self.brand}"


class CoinDay(models.Model):
    """The transfers of one kind on one UTC day. `coins` is negative where they took coins from wallets."""

    pk = models.CompositePrimaryKey("day", "brand", "currency", "kind")
    day = models.DateField()
    brand = models.TextField()
    currency = models.TextField()
    kind = models.TextField()
    coins = coins_field()

    class Meta:
        indexes = [models.Index(name="coin_days_of_a_book", fields=["brand", "currency", "day"])]

    def __str__(self) -> str:
        return f"{self.kind} on {self.day}"


class Watch(models.Model):
    """What the return monitor has seen of one rules version."""

    game = models.TextField()
    rules_version = models.IntegerField("version")
    rules_hash = models.TextField()
    sample = models.JSONField(default=dict)
    looked_at_rounds = models.BigIntegerField(default=0)

    class Meta:
        verbose_name = verbose_name_plural = "return monitor"
        constraints = [models.UniqueConstraint(name="one_watch_a_version", fields=["game", "rules_version"])]

    def __str__(self) -> str:
        return f"{self.game}, version {self.rules_version}"


class Look(models.Model):
    """One point of the monitor's chart: each bet's rounds, observed return and band when a sample was tested."""

    watch = models.ForeignKey(Watch, models.CASCADE, related_name="looks")
    bets = models.JSONField()

    def __str__(self) -> str:
        return f"Look {self.pk}"
