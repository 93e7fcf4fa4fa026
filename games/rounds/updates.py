"""Announces changes to rounds, through Redis, to the requests and streams that are waiting for them."""

from collections.abc import Collection, Iterable, Mapping
from uuid import UUID

import msgspec

from casino.core.notifications import player_channel, publish, results_channel
from games.rounds import queries
from games.rounds.models import Status
from games.rounds.queries import RoundView
from games.rounds.responses import round_response
from games.rounds.state import Summary


class RoundUpdate(msgspec.Struct, frozen=True, array_like=True):
    """The message that says how far a round has got."""

    id: UUID
    player_id: UUID
    seq: int
    is_pending: bool
    response: bytes = b""  # the round as JSON, if included. It spares a waiting request from reading the round

    @classmethod
    def of(cls, summary: Summary, response: bytes = b"") -> "RoundUpdate":
        return cls(summary.id, summary.player_id, summary.seq, summary.status == Status.PENDING, response)


_encode, decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(RoundUpdate).decode


def announce(changed: Iterable[Summary]) -> None:
    """Tell the players' streams, after the commit, that these rounds have changed."""
    publish((player_channel(each.player_id), _encode(RoundUpdate.of(each))) for each in changed)


def announce_results(played: Iterable[RoundView]) -> None:
    """Publish the responses for solo rounds that a worker has played, once its transaction has committed."""
    publish((results_channel(each.player_id), _encode(each)) for each in map(with_response, played))


def read(round_ids: Collection[UUID]) -> Mapping[UUID, RoundUpdate]:
    """Return an update, with its response, for each of these rounds that is in the database."""
    return {round_id: with_response(view) for round_id, view in queries.show_hot(round_ids).items()}


def read_anywhere(round_id: UUID) -> RoundUpdate | None:
    """Return an update for a round that may be archived. This can be slow, so it must not be part of a batch."""
    return next(map(with_response, queries.show([round_id]).values()), None)


def with_response(view: RoundView) -> RoundUpdate:
    return RoundUpdate.of(view.round.summary, msgspec.json.encode(round_response(view)))
