"""Reading `REDIS_URL` and a `DATABASE_URL` with several hosts. tests/system/test_failover.py uses both for real."""

import pytest

from casino import environment
from casino.core.redis_address import RedisAddress
from casino.core.usage import UsageError


def test_a_url_names_sentinels_their_leader_and_both_passwords():
    address = RedisAddress.parse(
        "rediss+sentinel://ours:p%40ss@a,b:1,[::1]:2/main/3?sentinel_password=x&ssl_ca_certs=f"
    )
    assert (address.sentinels, address.leader_name) == ([("a", 26379), ("b", 1), ("::1", 2)], "main")
    assert (address.database, address.passwords, address.uses_tls) == (3, ["p@ss", "x"], True)
    assert address.celery_url.split(";")[1:] == ["sentinel://ours:p%40ss@b:1/3", "sentinel://ours:p%40ss@[::1]:2/3"]
    assert address.celery_tls == {"ssl_cert_reqs": "required", "ssl_check_hostname": True, "ssl_ca_certs": "f"}
    assert (address.pool().make_connection().ca_certs, "p@ss" in repr(address)) == ("f", False)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("redis+sentinel://a,b", "must look like"),
        ("redis+sentinel://a,,b/main", "must look like"),
        ("redis+sentinel://a:port/main", "must look like"),
        ("redis+sentinel://a/main/zero", "must look like"),
        ("sentinel://a;sentinel://b", "must look like"),
        ("redis://a,b:1:2/0", "must look like"),
        ("redis+sentinel://a/main?colour=red", "colour"),
        ("redis://a/0?sentinel_password=x", "sentinel_password"),
    ],
)
def test_a_url_that_cannot_be_used_is_refused(url, cause):
    with pytest.raises(UsageError, match=cause):
        RedisAddress.parse(url)


@pytest.mark.parametrize(
    ("ending", "wanted"), [("a/c", None), ("a,b:1/c", "read-write"), ("a,b/c?target_session_attrs=primary", "primary")]
)
def test_of_several_database_hosts_only_the_writable_one_is_used(monkeypatch, ending, wanted):
    monkeypatch.setenv("URL", f"postgresql://{ending}")
    assert environment.database("URL")["OPTIONS"].get("target_session_attrs") == wanted
