"""Giving each spin its server seed from its table's hash chain, and beginning and ending those chains."""

import secrets
from datetime import datetime

from django.conf import settings
from django.db.models import OuterRef, QuerySet, Subquery

from games.sdk.stream import commitment
from games.seeds import vault
from games.tables import hash_chains
from games.tables.models import ChainEnding, HashChain, Spin, Table

_SEED_LENGTH = 64


def commit_seed_for_spin(table: Table, number: int, now: datetime) -> tuple[HashChain, str]:
    """Put the seed of a table's next spin into the vault, and return its chain and its commitment.

    The caller must hold the table's lock, and must have revealed the spin before, whose seed the commitment is.
    """
    chain = table.hash_chains.filter(ending=None).first()
    if chain and number >= chain.first_spin + chain.length:
        end_chains(Table.objects.filter(pk=table.pk), ChainEnding.USED_UP)
        chain = None
    chain = chain or _begin_chain(table, number, now)
    text = vault.read_server_seed(chain.links_id)
    links = [text[start : start + _SEED_LENGTH] for start in range(0, len(text), _SEED_LENGTH)]
    [committed] = vault.commit_seeds([hash_chains.seed_at(links, chain.length, number - chain.first_spin)], now)
    return chain, committed


def end_chains(tables: QuerySet[Table], ending: ChainEnding) -> None:
    """End these tables' chains with their current spins, so that each table's next spin begins a fresh chain."""
    locked = list(tables.order_by("pk").select_for_update(no_key=True))  # No spin may be opening meanwhile.
    latest = Spin.objects.filter(table=OuterRef("table")).order_by("-number").values("number")[:1]
    HashChain.objects.filter(table__in=locked, ending=None).update(ending=ending, last_spin=Subquery(latest))


def _begin_chain(table: Table, first_spin: int, now: datetime) -> HashChain:
    """Make a chain, which takes about a second.

    Its links go into the vault as one secret, followed by random padding. The vault keeps each secret's hash in the
    clear, and the hash of a link alone would be the seed before that link, which gives away every earlier seed.
    """
    length = settings.HASH_CHAIN_SPINS
    links = hash_chains.make_links(vault.new_server_seed(), length)
    [secret] = vault.commit_seeds(["".join(links) + secrets.token_hex(32)], now)
    first_commitment = commitment(hash_chains.seed_at(links, length, 0))
    return table.hash_chains.create(commitment=first_commitment, first_spin=first_spin, length=length, links_id=secret)
