from types import SimpleNamespace
from unittest.mock import patch

from casino.core import clock
from games.rules import queries
from games.rules.operations import publish
from games.rules.rules_cache import MOST_FURTHER_VERSIONS, RulesCache
from tests.support.vectors import bingo_rules


def counting_cache():
    reads = []

    def read(key):
        reads.append(key)
        return SimpleNamespace(slug=key.split()[0])

    return RulesCache(read), reads


def test_any_number_of_games_read_in_turn_are_each_read_once():
    (cache, reads), games = counting_cache(), [f"game-{number} 1" for number in range(3000)]
    for key in games * 2:
        cache(key)
    assert reads == games


def test_old_versions_are_limited_push_out_no_other_game_and_mostly_stay_just_past_the_limit():
    (cache, reads), versions = counting_cache(), [f"busy {number}" for number in range(MOST_FURTHER_VERSIONS + 10)]
    for key in ["quiet 1", *versions * 2, "quiet 1"]:
        cache(key)
    assert reads.count("quiet 1") == 1
    assert 9 <= len(reads) - len(versions) - 1 < len(versions) / 4


def test_every_games_current_version_comes_from_one_statement(casino):
    publish(document=bingo_rules(name="Again"), staff="tests", now=clock.now())
    with patch.object(queries, "versions_sql", wraps=queries.versions_sql) as statements:
        versions = queries.all_published()
    assert statements.call_count == 1
    assert versions == [queries.published(each.slug) for each in versions]
    assert (versions[0].slug, versions[0].number, len(versions) > 10) == ("bingo", 2, True)
