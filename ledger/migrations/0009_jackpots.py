from django.contrib.postgres.operations import AddConstraintNotValid
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0008_daily_coins_by_brands_day"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="transfer",
            name="transfer_fits_its_kind",
        ),
        migrations.AlterField(
            model_name="transfer",
            name="house",
            field=models.TextField(
                choices=[
                    ("games", "Games"),
                    ("promotions", "Promotions"),
                    ("adjustments", "Adjustments"),
                    ("jackpots", "Jackpots"),
                    ("operators", "Operators"),
                ]
            ),
        ),
        migrations.AlterField(
            model_name="transfer",
            name="kind",
            field=models.TextField(
                choices=[
                    ("welcome", "Welcome coins"),
                    ("credit", "Credit"),
                    ("daily_bonus", "Daily coins"),
                    ("stake", "Stake"),
                    ("payout", "Payout"),
                    ("adjustment", "Adjustment"),
                    ("debit", "Debit"),
                    ("free_payout", "Free round's payout"),
                    ("from_operator", "Taken by the operator's wallet"),
                    ("to_operator", "Paid to the operator's wallet"),
                    ("closed_debt", "Debt closed by staff"),
                    ("jackpot", "Jackpot"),
                    ("pot_contribution", "Contributions"),
                    ("pot_reset", "Reset"),
                    ("pot_award", "Award"),
                    ("pot_move", "Moved from one jackpot to another"),
                    ("minute", "Minute"),
                ]
            ),
        ),
        # The new constraint allows all that the old one did, so the stored transfers need not be read.
        AddConstraintNotValid(
            model_name="transfer",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("house", "games"), ("into_wallet", False), ("kind", "stake"), ("round__isnull", False)),
                    models.Q(("house", "games"), ("into_wallet", True), ("kind", "payout"), ("round__isnull", False)),
                    models.Q(
                        ("house", "promotions"),
                        ("into_wallet", True),
                        ("kind", "free_payout"),
                        ("round__isnull", False),
                    ),
                    models.Q(
                        ("house", "operators"),
                        ("into_wallet", True),
                        ("kind", "from_operator"),
                        ("round__isnull", False),
                    ),
                    models.Q(
                        ("house", "operators"),
                        ("into_wallet", False),
                        ("kind", "to_operator"),
                        ("round__isnull", False),
                    ),
                    models.Q(
                        ("house", "adjustments"),
                        ("into_wallet", False),
                        ("kind", "closed_debt"),
                        ("round__isnull", False),
                    ),
                    models.Q(
                        ("house", "jackpots"), ("into_wallet", True), ("kind", "jackpot"), ("round__isnull", False)
                    ),
                    models.Q(
                        ("house", "jackpots"),
                        ("into_wallet", True),
                        ("kind", "pot_contribution"),
                        ("round__isnull", True),
                    ),
                    models.Q(
                        ("house", "jackpots"), ("into_wallet", True), ("kind", "pot_reset"), ("round__isnull", True)
                    ),
                    models.Q(
                        ("house", "jackpots"), ("into_wallet", False), ("kind", "pot_award"), ("round__isnull", True)
                    ),
                    models.Q(("house", "jackpots"), ("kind", "pot_move"), ("round__isnull", True)),
                    models.Q(("amount", 0), ("house", "games"), ("kind", "minute"), ("round__isnull", True)),
                    models.Q(
                        ("house", "promotions"), ("into_wallet", False), ("kind", "debit"), ("round__isnull", True)
                    ),
                    models.Q(("house", "adjustments"), ("kind", "adjustment"), ("round__isnull", True)),
                    models.Q(
                        ("house", "promotions"),
                        ("into_wallet", True),
                        ("kind__in", ["welcome", "credit", "daily_bonus"]),
                        ("round__isnull", True),
                    ),
                    _connector="OR",
                ),
                name="transfer_fits_its_kind",
            ),
        ),
    ]
