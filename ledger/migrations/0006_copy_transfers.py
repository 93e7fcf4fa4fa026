from django.db import migrations

from casino.core.table_rebuilds import copy_in_slices

# Every field is copied as it is, right or wrong. Only altered history can lack an id, and no partition would take it.
COPY = """
    INSERT INTO ledger_transfer
    SELECT coalesce(id, gen_random_uuid()), wallet_id, round, seq, amount, balance, staked, won, minutes, created_at,
        CASE
            WHEN kind = 'from_operator' THEN 1
            WHEN kind = 'stake' THEN 2
            WHEN kind IN ('payout', 'free_payout') THEN 3
            WHEN kind IN ('to_operator', 'closed_debt') THEN 4
        END,
        into_wallet, kind, house, reason
    FROM ledger_transfer_old WHERE {slice}
"""


class Migration(migrations.Migration):
    atomic = False

    dependencies = [("ledger", "0005_partitioned_transfers")]

    operations = [copy_in_slices(old_table="ledger_transfer_old", key="id", copy=COPY, label="Copying transfers")]
