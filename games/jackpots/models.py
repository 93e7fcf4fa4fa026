"""Jackpots, the rounds that wait to be counted into them, and the record of that counting."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from casino.core.history import History
from casino.players.models import Brand
from games.jackpots.terms import Pot, Terms
from ledger.currencies import Currency
from ledger.models import Wallet

TERMS = ("contribution", "reset", "one_in")


class _TermsColumns(models.Model):
    contribution = models.IntegerField()
    reset = models.BigIntegerField()
    one_in = models.BigIntegerField()

    class Meta:
        abstract = True


class Jackpot(_TermsColumns):
    """One of a brand's jackpots, with the terms that new rounds get. Its pot is the wallet that has its id."""

    wallet = models.OneToOneField(Wallet, models.PROTECT, primary_key=True)
    brand = models.ForeignKey(Brand, models.PROTECT, related_name="jackpots", db_index=False)
    slug = models.TextField()
    name = models.TextField()
    currency = models.TextField()
    games = ArrayField(models.TextField())
    place = models.IntegerField()  # in the brand's file
    after_next_win = models.JSONField(null=True)  # the `TERMS` that then take effect
    heir = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")  # set once the jackpot has ended

    class Meta:
        constraints = [models.UniqueConstraint(name="jackpot_named_once", fields=["brand", "slug"])]

    def __str__(self) -> str:
        return self.name

    @property
    def unit(self) -> Currency:
        return self.brand.currency(self.currency)

    @property
    def terms(self) -> Terms:
        return Terms(self.slug, self.contribution, self.reset, self.one_in)

    @property
    def latest_terms(self) -> Terms:
        """The terms that the brand last asked for, whether or not they have taken effect."""
        return Terms(self.slug, **self.after_next_win) if self.after_next_win else self.terms

    @property
    def amount(self) -> int:
        """What the jackpot would pay now, apart from the rounds that are waiting to be counted."""
        return self.reset + self.wallet.balance


class Entrant(models.Model):
    """A round that is waiting to be counted into its jackpots. It is added with the round, and deleted when counted."""

    round = models.UUIDField(primary_key=True)
    brand = models.TextField()
    stake = models.BigIntegerField()
    server_seed_hash = models.TextField()
    client_seed = models.TextField()
    nonce = models.BigIntegerField()
    jackpots = models.JSONField()  # the `Terms` of each
    accepted_at = models.DateTimeField()  # which is later than its id says, if an operator's wallet took the stake

    def __str__(self) -> str:
        return str(self.round)


def _running_total() -> "models.DecimalField[int, int]":
    return models.DecimalField(max_digits=40, decimal_places=0)


class Tally(History, _TermsColumns):
    """The next rounds in a jackpot's order, which have the same terms, and of which only the last can be a winner.

    A tally that has no rounds moves contributions out of a jackpot that has ended, or into its heir. Each tally carries
    the pot's running totals after it.
    """

    jackpot = models.ForeignKey(Jackpot, models.PROTECT, related_name="tallies", db_index=False)
    seq = models.BigIntegerField()
    at = models.DateTimeField()
    rounds = ArrayField(models.UUIDField())
    stakes = ArrayField(models.BigIntegerField())
    winner = models.UUIDField(null=True)
    award = models.BigIntegerField(null=True)
    moved = _running_total()  # in ten-thousandths of a coin, and negative if they left the pot
    moved_with = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", db_index=False)  # in the heir
    transfers = ArrayField(models.UUIDField())
    contributed = _running_total()
    resets = _running_total()
    awards = _running_total()
    ledger_seq = models.BigIntegerField()  # how many transfers the pot has had

    class Meta:
        indexes = [models.Index(name="wins_of_a_jackpot", fields=["jackpot", "seq"], condition=Q(winner__isnull=False))]
        constraints = [
            models.UniqueConstraint(name="tallies_in_one_order", fields=["jackpot", "seq"]),
            models.UniqueConstraint(
                name="awarded_once", fields=["winner", "jackpot"], condition=Q(winner__isnull=False)
            ),
            models.UniqueConstraint(name="moved_once", fields=["moved_with"], condition=Q(moved_with__isnull=False)),
        ]

    def __str__(self) -> str:
        return f"Tally {self.seq:,}"

    @property
    def pot(self) -> Pot:
        return Pot(int(self.contributed), int(self.resets), int(self.awards))

    @property
    def terms(self) -> Terms:
        return Terms(self.jackpot.slug, self.contribution, self.reset, self.one_in)


class Proposal(models.Model):
    """A change to a brand's jackpots that waits for a second operator. Both lists are as in the brand's file."""

    brand = models.OneToOneField(Brand, models.PROTECT, primary_key=True, related_name="jackpot_proposal")
    before = models.JSONField()
    after = models.JSONField()
    asked_by = models.TextField()
    asked_at = models.DateTimeField()
    reason = models.TextField()

    def __str__(self) -> str:
        return f"A change to the jackpots of {self.brand_id}"
