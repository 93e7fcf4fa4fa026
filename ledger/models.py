"""The ledger's two tables. The transfers are the record, and each wallet's row is the sum of its transfers."""

from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Coalesce, TruncDate

from casino.core.history import History


class Kind(models.TextChoices):
    WELCOME = "welcome", "Welcome coins"
    CREDIT = "credit"
    DAILY_BONUS = "daily_bonus", "Daily coins"
    STAKE = "stake"
    PAYOUT = "payout"
    ADJUSTMENT = "adjustment"
    DEBIT = "debit"
    FREE_PAYOUT = "free_payout", "Free round's payout"
    FROM_OPERATOR = "from_operator", "Taken by the operator's wallet"
    TO_OPERATOR = "to_operator", "Paid to the operator's wallet"
    CLOSED_DEBT = "closed_debt", "Debt closed by staff"
    JACKPOT = "jackpot"
    POT_CONTRIBUTION = "pot_contribution", "Contributions"
    POT_RESET = "pot_reset", "Reset"
    POT_AWARD = "pot_award", "Award"
    POT_MOVE = "pot_move", "Moved from one jackpot to another"
    MINUTE = "minute"  # This moves no coins. It counts a minute in which the player bet, but not from this wallet.


MIRRORING = (Kind.FROM_OPERATOR, Kind.TO_OPERATOR, Kind.CLOSED_DEBT)
OF_POTS = (Kind.POT_CONTRIBUTION, Kind.POT_RESET, Kind.POT_AWARD, Kind.POT_MOVE)
"""The kinds of transfer that change a progressive jackpot's pot, which is a wallet that belongs to no player."""

ENTRIES_FOR_EACH_STAKE = 4
ENTRY_NUMBERS = {
    Kind.FROM_OPERATOR: 1,
    Kind.STAKE: 2,
    Kind.PAYOUT: 3,
    Kind.FREE_PAYOUT: 3,
    Kind.TO_OPERATOR: 4,
    Kind.CLOSED_DEBT: 4,
    Kind.JACKPOT: 7,
}
"""The number of a round's first transfer of each kind. Kinds that exclude each other share a number."""


DAY_OF_BONUS = models.Func(
    TruncDate("created_at"), Coalesce("days_ahead", 0), function="date_pli", output_field=models.DateField()
)
"""The date, in its brand's time zone, for which daily coins were given. `date_pli` is PostgreSQL's date plus days."""


class House(models.TextChoices):
    """The house's accounts are names, not rows, so that no row is locked by every bet."""

    GAMES = "games"
    PROMOTIONS = "promotions"
    ADJUSTMENTS = "adjustments"
    JACKPOTS = "jackpots"  # funds the pots, and holds an award from when it is won until its round settles
    OPERATORS = "operators"  # the operators' own wallets, which this ledger mirrors


class Wallet(models.Model):
    """A balance in one currency, with the running totals of its latest transfer. A trigger refuses its deletion."""

    id = models.UUIDField(primary_key=True)
    balance = models.BigIntegerField(default=0)
    seq = models.BigIntegerField(default=0)
    staked = models.BigIntegerField(default=0)
    won = models.BigIntegerField(default=0)
    minutes = models.BigIntegerField(default=0)
    last_bet_at = models.DateTimeField(null=True)
    last_moved_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.CheckConstraint(name="wallet_never_overdrawn", condition=Q(balance__gte=0))]

    def __str__(self) -> str:
        return str(self.id)


class Transfer(History):
    """A movement of `amount` between a wallet and a house account, so the books balance by construction.

    A transfer carries its wallet's totals after it, so finding what a player did in any window takes two look-ups.
    A round's transfers are numbered, and a number is used once in each round, so nothing can be posted twice.

    The table is partitioned by `id` (`casino.core.partitions`), so PostgreSQL enforces each unique constraint only
    within a month. Across months they are kept by the wallet's lock and the round's, and checked by the audit.
    """

    id = models.UUIDField(primary_key=True)
    wallet = models.ForeignKey(Wallet, models.PROTECT, related_name="transfers", db_index=False, db_constraint=False)
    seq = models.BigIntegerField()
    amount = models.BigIntegerField()
    balance = models.BigIntegerField()
    staked = models.BigIntegerField()
    won = models.BigIntegerField()
    minutes = models.BigIntegerField()
    created_at = models.DateTimeField("time")
    round = models.UUIDField(null=True)
    number = models.SmallIntegerField(null=True)
    into_wallet = models.BooleanField()
    kind = models.TextField(choices=Kind)
    house = models.TextField(choices=House)
    reason = models.TextField(blank=True)
    days_ahead = models.SmallIntegerField(null=True)  # for daily coins, the brand's date less the date in UTC

    class Meta:
        indexes = [
            models.Index(name="coins_issued", fields=["kind", "id"], condition=~Q(kind__in=[Kind.STAKE, Kind.PAYOUT])),
            models.Index(name="wallet_at_a_time", fields=["wallet", "created_at", "seq"]),
        ]
        constraints = [
            models.UniqueConstraint(name="transfer_seq_unique", fields=["wallet", "seq"]),
            models.UniqueConstraint(name="entry_posted_once", fields=["round", "number"]),
            models.UniqueConstraint(
                F("wallet"), DAY_OF_BONUS, name="one_daily_bonus_a_day", condition=Q(kind=Kind.DAILY_BONUS)
            ),
            models.CheckConstraint(name="entry_numbered", condition=Q(round__isnull=True) | Q(number__isnull=False)),
            models.CheckConstraint(
                name="transfer_positive",
                condition=Q(balance__gte=0) & (Q(amount__gt=0) | Q(amount=0, kind=Kind.MINUTE)),
            ),
            models.CheckConstraint(
                name="transfer_fits_its_kind",
                condition=Q(kind=Kind.STAKE, house=House.GAMES, into_wallet=False, round__isnull=False)
                | Q(kind=Kind.PAYOUT, house=House.GAMES, into_wallet=True, round__isnull=False)
                | Q(kind=Kind.FREE_PAYOUT, house=House.PROMOTIONS, into_wallet=True, round__isnull=False)
                | Q(kind=Kind.FROM_OPERATOR, house=House.OPERATORS, into_wallet=True, round__isnull=False)
                | Q(kind=Kind.TO_OPERATOR, house=House.OPERATORS, into_wallet=False, round__isnull=False)
                | Q(kind=Kind.CLOSED_DEBT, house=House.ADJUSTMENTS, into_wallet=False, round__isnull=False)
                | Q(kind=Kind.JACKPOT, house=House.JACKPOTS, into_wallet=True, round__isnull=False)
                | Q(kind=Kind.POT_CONTRIBUTION, house=House.JACKPOTS, into_wallet=True, round__isnull=True)
                | Q(kind=Kind.POT_RESET, house=House.JACKPOTS, into_wallet=True, round__isnull=True)
                | Q(kind=Kind.POT_AWARD, house=House.JACKPOTS, into_wallet=False, round__isnull=True)
                | Q(kind=Kind.POT_MOVE, house=House.JACKPOTS, round__isnull=True)
                | Q(kind=Kind.MINUTE, house=House.GAMES, amount=0, round__isnull=True)
                | Q(kind=Kind.DEBIT, house=House.PROMOTIONS, into_wallet=False, round__isnull=True)
                | Q(kind=Kind.ADJUSTMENT, house=House.ADJUSTMENTS, round__isnull=True)
                | Q(
                    kind__in=[Kind.WELCOME, Kind.CREDIT, Kind.DAILY_BONUS],
                    house=House.PROMOTIONS,
                    into_wallet=True,
                    round__isnull=True,
                ),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} of {self.amount:,}"

    @property
    def change(self) -> int:
        """Return the amount, as a negative number if it left the wallet."""
        return self.amount if self.into_wallet else -self.amount
