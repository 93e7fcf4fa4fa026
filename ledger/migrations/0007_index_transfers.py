from django.db import migrations

from casino.core.commit_log import log_inserts
from casino.core.history import append_only
from casino.core.table_rebuilds import add_constraints

# A partitioned table has no foreign keys, so this is what keeps a wallet from vanishing under its transfers.
KEEP_WALLETS = """
    CREATE TRIGGER keep_wallets BEFORE DELETE OR TRUNCATE OR UPDATE OF id ON ledger_wallet
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change_to_history()
"""


class Migration(migrations.Migration):
    dependencies = [("ledger", "0006_copy_transfers")]

    operations = [
        migrations.RunSQL("DROP TABLE ledger_transfer_old"),
        add_constraints("ledger", "Transfer"),
        append_only("ledger_transfer"),
        log_inserts("ledger_transfer", "transfer", column="id"),
        migrations.RunSQL(KEEP_WALLETS),
    ]
