from django.db import migrations

# These run with their caller's rights, so they give the application's role nothing.
HELPERS = """
    CREATE FUNCTION first_id_at(utc timestamp) RETURNS uuid LANGUAGE sql IMMUTABLE
    RETURN rpad(lpad(to_hex((extract(epoch FROM utc) * 1000)::bigint), 12, '0'), 32, '0')::uuid;

    CREATE FUNCTION month_of_id(id uuid) RETURNS timestamp LANGUAGE sql IMMUTABLE
    RETURN date_trunc(
        'month', timestamp 'epoch' + ('x' || left(replace(id::text, '-', ''), 12))::bit(48)::bigint * interval '1 ms'
    );

    -- Add a partition with the storage settings, own indexes and guard of one that exists.
    CREATE FUNCTION add_partition_like(sibling text, parent text, name text, bounds text) RETURNS void
    LANGUAGE plpgsql AS $$
    DECLARE
        sibling_table regclass := quote_ident(sibling);
        own_index record;
    BEGIN
        EXECUTE format(
            'CREATE TABLE %I PARTITION OF %I FOR VALUES %s %s', name, parent, bounds,
            (SELECT 'WITH (' || array_to_string(reloptions, ', ') || ')' FROM pg_class WHERE oid = sibling_table)
        );
        FOR own_index IN
            SELECT relname, indisunique, substring(pg_get_indexdef(indexrelid) FROM ' USING .*') AS definition
            FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
            WHERE indrelid = sibling_table AND NOT relispartition AND starts_with(relname, sibling)
        LOOP
            EXECUTE format(
                'CREATE %s INDEX %I ON %I %s', CASE WHEN own_index.indisunique THEN 'UNIQUE' END,
                replace(own_index.relname, sibling, name), name, own_index.definition
            );
        END LOOP;
        IF EXISTS (SELECT FROM pg_trigger WHERE tgrelid = quote_ident(parent)::regclass AND tgname = 'append_only') THEN
            EXECUTE format(
                'CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON %I '
                'FOR EACH STATEMENT EXECUTE FUNCTION refuse_change_to_history()', name
            );
        END IF;
    END $$;

    -- Give the month with which a table's tail begins a partition of its own. Return its name, or NULL if it cannot
    -- have one. No row is moved: a tail that holds rows of that month becomes the partition.
    CREATE FUNCTION split_tail(parent text, key text, first_month timestamp) RETURNS text LANGUAGE plpgsql AS $$
    DECLARE
        tail text := parent || '_tail';
        name text := parent || to_char(first_month, '_YYYY_MM');
        this_month timestamp := date_trunc('month', now() AT TIME ZONE 'UTC');
        -- A wrong clock can leave the tail decades behind. Most look-ups lock and probe every partition, so a gap of
        -- over a year gets a single partition, and not one for each of its months.
        split_at timestamp := CASE
            WHEN first_month < this_month - interval '1 year' THEN this_month ELSE first_month + interval '1 month'
        END;
        earliest uuid;
        latest uuid;
        index_name text;
    BEGIN
        EXECUTE format(
            'SELECT (SELECT %1$I FROM %2$I ORDER BY 1 LIMIT 1), (SELECT %1$I FROM %2$I ORDER BY 1 DESC LIMIT 1)', key, tail
        ) INTO earliest, latest;
        IF earliest IS NULL OR earliest >= first_id_at(split_at) THEN
            EXECUTE format('ALTER TABLE %I DETACH PARTITION %I', parent, tail);
            EXECUTE format(
                'ALTER TABLE %I ATTACH PARTITION %I FOR VALUES FROM (%L) TO (MAXVALUE)', parent, tail, first_id_at(split_at)
            );
            PERFORM add_partition_like(
                tail, parent, name, format('FROM (%L) TO (%L)', first_id_at(first_month), first_id_at(split_at))
            );
            RETURN name;
        END IF;
        split_at := month_of_id(latest) + interval '1 month';
        IF split_at > '9999-01-01' THEN
            RETURN NULL;
        END IF;
        EXECUTE format('ALTER TABLE %I DETACH PARTITION %I', parent, tail);
        EXECUTE format('ALTER TABLE %I RENAME TO %I', tail, name);
        FOR index_name IN
            SELECT relname FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
            WHERE indrelid = quote_ident(name)::regclass AND starts_with(relname, tail)
        LOOP
            EXECUTE format('ALTER INDEX %I RENAME TO %I', index_name, replace(index_name, tail, name));
        END LOOP;
        EXECUTE format(
            'ALTER TABLE %I ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',
            parent, name, first_id_at(first_month), first_id_at(split_at)
        );
        PERFORM add_partition_like(name, parent, tail, format('FROM (%L) TO (MAXVALUE)', first_id_at(split_at)));
        RETURN name;
    END $$;

    -- List the tables whose tail begins within a month.
    CREATE FUNCTION tails_to_split() RETURNS TABLE (parent text, key text, first_month timestamp) LANGUAGE sql AS $$
        SELECT parent.relname::text, attname::text, first_month
        FROM pg_partitioned_table
            JOIN pg_class parent ON parent.oid = partrelid
            JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
            JOIN pg_class tail ON tail.relname = parent.relname || '_tail' AND tail.relnamespace = parent.relnamespace,
            month_of_id(substring(pg_get_expr(tail.relpartbound, 0) FROM '[0-9a-f-]{36}')::uuid) AS first_month
        WHERE parent.relnamespace = quote_ident(current_schema())::regnamespace
            AND first_month <= (now() AT TIME ZONE 'UTC') + interval '1 month'
        ORDER BY first_month, parent.relname
    $$;
"""

# This runs with its owner's rights. It takes no arguments and has a fixed search path, so a caller can make it do
# nothing but what is due. It locks one table at most, because waiting for a second could deadlock with play.
MAKE_NEXT_PARTITION = """
    CREATE FUNCTION make_next_partition() RETURNS text LANGUAGE plpgsql SECURITY DEFINER SET lock_timeout = '100ms' AS $$
    DECLARE
        due record;
        made text;
    BEGIN
        IF NOT pg_try_advisory_xact_lock(hashtextextended('making partitions', 0)) THEN
            RETURN NULL;
        END IF;
        FOR due IN SELECT * FROM tails_to_split() LOOP
            BEGIN
                EXECUTE format('LOCK TABLE ONLY %I, %I', due.parent, due.parent || '_tail');
                made := split_tail(due.parent, due.key, due.first_month);
                IF made IS NOT NULL THEN
                    RETURN made;
                END IF;
                RAISE lock_not_available;  -- which releases this table before the next is tried
            EXCEPTION WHEN lock_not_available THEN
                CONTINUE;
            END;
        END LOOP;
        RETURN NULL;
    END $$;

    DO $$ BEGIN
        EXECUTE format('ALTER FUNCTION make_next_partition SET search_path = %I, pg_temp', current_schema());
    END $$;
"""


class Migration(migrations.Migration):
    dependencies = [("core", "0004_journal_versions")]

    operations = [migrations.RunSQL([HELPERS, MAKE_NEXT_PARTITION])]
