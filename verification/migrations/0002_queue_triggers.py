from django.db import migrations

from casino.core.history import append_only

QUEUE = """
    CREATE FUNCTION queue_{kind}_for_audit() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        INSERT INTO verification_unaudited (queued_at, kind, subject) VALUES (now(), '{kind}', NEW.{key});
        RETURN NULL;
    END $$;
    CREATE TRIGGER queue_{kind} AFTER {change} ON {table} FOR EACH ROW WHEN ({when}) EXECUTE FUNCTION queue_{kind}_for_audit();
"""
CATCH_UP = "INSERT INTO verification_unaudited (queued_at, kind, subject) SELECT now(), '{kind}', {key} FROM {table} new WHERE {when}"


def queue(kind: str, table: str, key: str, when: str = "true", change: str = "INSERT") -> migrations.RunSQL:
    """Rows that are already there are queued too."""
    sql = QUEUE + CATCH_UP * (change == "INSERT")
    return migrations.RunSQL(
        [sql.format(kind=kind, table=table, key=key, when=when, change=change)],
        f"DROP FUNCTION queue_{kind}_for_audit CASCADE",
    )


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
        ("ledger", "0001_initial"),
        ("rounds", "0001_initial"),
        ("seeds", "0001_initial"),
        ("verification", "0001_initial"),
    ]

    operations = [
        append_only("verification_checkpoint"),
        queue("round", "rounds_roundevent", "round", "NEW.type = 'RoundSettled'"),
        queue("transfer", "ledger_transfer", "id"),
        queue("reveal", "seeds_reveal", "commitment_id"),
        queue("set_aside", "rounds_round", "id", "OLD.failures = 0 AND NEW.failures > 0", change="UPDATE"),
        # Its rows live for a second or two, so it needs vacuuming by count, however small it is.
        migrations.RunSQL(
            "ALTER TABLE verification_unaudited SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000)",
            migrations.RunSQL.noop,
        ),
    ]
