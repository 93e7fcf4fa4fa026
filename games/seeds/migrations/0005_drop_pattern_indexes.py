from django.db import migrations

# Django gives every text key a second index, for LIKE. No query matches a part of a hash, and these indexes are as
# large as the primary keys, and are written at random places.
DROP = """
    DO $$ DECLARE unused text; BEGIN
        FOR unused IN
            SELECT indexname FROM pg_indexes WHERE schemaname = current_schema() AND indexname LIKE '%\\_like'
                AND tablename IN ('seeds_commitment', 'seeds_encryptedseed', 'seeds_seedpair', 'seeds_reveal',
                    'seeds_retiredpair')
        LOOP
            EXECUTE format('DROP INDEX %I', unused);
        END LOOP;
    END $$
"""


class Migration(migrations.Migration):
    dependencies = [("seeds", "0004_number_commitments")]

    operations = [migrations.RunSQL([DROP], migrations.RunSQL.noop)]
