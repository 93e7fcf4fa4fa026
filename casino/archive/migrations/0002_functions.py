from django.db import migrations

# These run with their caller's rights, so they give the application's role nothing.
HELPERS = """
    -- List the partitions that can be archived, each with the id below which its rows are.
    CREATE FUNCTION monthly_partitions() RETURNS TABLE (parent text, name text, below uuid) LANGUAGE sql AS $$
        SELECT * FROM (
            SELECT parent, relname::text,
                substring(pg_get_expr(relpartbound, 0) FROM ' TO \\(''([0-9a-f-]{36})')::uuid AS below
            FROM unnest(ARRAY['rounds_commit', 'rounds_settledround', 'ledger_transfer']) AS parent
                JOIN pg_inherits ON inhparent = quote_ident(parent)::regclass JOIN pg_class ON pg_class.oid = inhrelid
            WHERE relname <> parent || '_head'
        ) AS found WHERE below IS NOT NULL
    $$;

    CREATE FUNCTION require_old_month(month_below uuid) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
        IF (month_below <= first_id_at((now() AT TIME ZONE 'UTC') - interval '35 days')
            AND (SELECT count(*) FROM monthly_partitions() WHERE below = month_below) = 3) IS NOT TRUE
        THEN
            RAISE EXCEPTION 'Only whole months that ended over 35 days ago can be archived'
                USING ERRCODE = 'insufficient_privilege';
        END IF;
    END $$;

    CREATE FUNCTION note_month_disturbed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        UPDATE archive_month SET is_disturbed = true WHERE below = TG_ARGV[0]::uuid AND NOT is_disturbed;
        RETURN NULL;
    END $$;

    -- Once a month has been dropped, its row is the only way to its files.
    CREATE TRIGGER kept_once_dropped BEFORE DELETE ON archive_month FOR EACH ROW WHEN (OLD.dropped_at IS NOT NULL)
        EXECUTE FUNCTION refuse_change_to_history();

    DROP TRIGGER append_only ON core_idempotencykey;
    CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON core_idempotencykey FOR EACH STATEMENT
        WHEN (current_setting('casino.forgetting_keys', true) IS DISTINCT FROM 'on')
        EXECUTE FUNCTION refuse_change_to_history();
"""

# These run with their owner's rights, and touch nothing from the last 35 days. Nobody else may call them until
# `casino setup` has been run with an archive set.
OWNERS_FUNCTIONS = """
    -- From now on, a row that is added to the month makes the archiver begin it again. No row is ever refused.
    CREATE FUNCTION watch_old_month(month_below uuid) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER SET lock_timeout = '100ms' AS $$
    DECLARE
        watched text;
    BEGIN
        PERFORM require_old_month(month_below);
        FOR watched IN SELECT name FROM monthly_partitions() WHERE below <= month_below LOOP
            EXECUTE format(
                'CREATE OR REPLACE TRIGGER being_archived AFTER INSERT ON %I '
                'FOR EACH ROW EXECUTE FUNCTION note_month_disturbed(%L)', watched, month_below
            );
        END LOOP;
    END $$;

    -- Delete the keys of the month's bets from some of the table's pages. Return whether more pages follow.
    CREATE FUNCTION forget_old_keys(month_below uuid, first_page bigint, pages bigint) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
        PERFORM require_old_month(month_below);
        PERFORM set_config('casino.forgetting_keys', 'on', true);
        DELETE FROM core_idempotencykey WHERE is_for_bet AND resource < month_below
            AND ctid >= format('(%s,0)', first_page)::tid AND ctid < format('(%s,0)', first_page + pages)::tid;
        PERFORM set_config('casino.forgetting_keys', 'off', true);
        RETURN first_page + pages < pg_relation_size('core_idempotencykey') / current_setting('block_size')::bigint;
    END $$;

    -- Drop the month's partitions. TABLE_head takes their place, so that a wrong clock still refuses no bet.
    CREATE FUNCTION drop_old_month(month_below uuid) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER SET lock_timeout = '100ms' AS $$
    DECLARE
        old record;
        table_name text;
        bounds text := format('FROM (MINVALUE) TO (%L)', month_below);
    BEGIN
        PERFORM require_old_month(month_below);
        LOCK TABLE ledger_transfer, rounds_commit, rounds_settledround;
        IF NOT EXISTS (SELECT FROM archive_month WHERE below = month_below AND signature <> '' AND NOT is_disturbed) THEN
            RAISE EXCEPTION 'This month has no signed manifest' USING ERRCODE = 'insufficient_privilege';
        END IF;
        FOR old IN SELECT name FROM monthly_partitions() WHERE below <= month_below LOOP
            EXECUTE format('DROP TABLE %I', old.name);
        END LOOP;
        FOREACH table_name IN ARRAY ARRAY['ledger_transfer', 'rounds_commit', 'rounds_settledround'] LOOP
            IF to_regclass(table_name || '_head') IS NULL THEN
                PERFORM add_partition_like(table_name || '_tail', table_name, table_name || '_head', bounds);
            ELSE
                EXECUTE format('ALTER TABLE %I DETACH PARTITION %I', table_name, table_name || '_head');
                EXECUTE format('ALTER TABLE %I ATTACH PARTITION %I FOR VALUES %s', table_name, table_name || '_head', bounds);
            END IF;
        END LOOP;
    END $$;

    DO $$ DECLARE name text; BEGIN
        FOREACH name IN ARRAY ARRAY['watch_old_month', 'forget_old_keys', 'drop_old_month'] LOOP
            EXECUTE format('ALTER FUNCTION %I SET search_path = %I, pg_temp', name, current_schema());
            EXECUTE format('REVOKE ALL ON FUNCTION %I FROM PUBLIC', name);
        END LOOP;
    END $$;
"""


class Migration(migrations.Migration):
    dependencies = [
        ("archive", "0001_initial"),
        ("core", "0009_index_keys"),
        ("ledger", "0007_index_transfers"),
        ("rounds", "0011_drop_old_tables"),
    ]

    operations = [migrations.RunSQL([HELPERS, OWNERS_FUNCTIONS])]
