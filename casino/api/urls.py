"""The routes under /api/v1/."""

from django.urls import path

from casino.api.base import PublicView
from casino.api.views import account, games, operator, proofs, protection, rounds, seeds, stream, tables, wallet

ROUTES: dict[str, type[PublicView]] = {
    "rounds": rounds.Rounds,
    "rounds/<uuid:round_id>": rounds.OneRound,
    "rounds/<uuid:round_id>/events": rounds.Events,
    "rounds/<uuid:round_id>/actions": rounds.Actions,
    "rounds/<uuid:round_id>/pick": rounds.Pick,
    "rounds/<uuid:round_id>/spins": rounds.Spins,
    "rounds/<uuid:round_id>/receipt": proofs.RoundReceipt,
    "rounds/cancel": rounds.Cancellation,
    "rounds/export": proofs.Export,
    "stream": stream.Stream,
    "checkpoints": proofs.Checkpoints,
    "games": games.Games,
    "games/<str:slug>": games.OneGame,
    "games/<str:slug>/versions/<int:number>": games.Version,
    "tables/<str:slug>": tables.Current,
    "tables/<str:slug>/spins": tables.Spins,
    "tables/<str:slug>/spins/<int:number>": tables.OneSpin,
    "tables/<str:slug>/spins/<int:number>/first-bettors": tables.FirstBettors,
    "practice": games.Practice,
    "verify": games.Verify,
    "players": account.Players,
    "sessions": account.Sessions,
    "sessions/launch": account.Launches,
    "sessions/current": account.CurrentSession,
    "me": account.Me,
    "me/password": account.Password,
    "limits": protection.Limits,
    "limits/<str:kind>/<str:period>": protection.OneLimit,
    "self-exclusion": protection.SelfExclusion,
    "wallet": wallet.Wallet,
    "wallet/entries": wallet.Entries,
    "wallet/daily-bonus": wallet.DailyBonus,
    "seeds": seeds.Seeds,
    "seeds/rotate": seeds.Rotate,
    "seeds/history": seeds.History,
    "operator/players": operator.Players,
    "operator/players/<uuid:player_id>": operator.OnePlayer,
    "operator/players/<uuid:player_id>/rounds": operator.Rounds,
    "operator/players/<uuid:player_id>/sessions": operator.Sessions,
    "operator/players/<uuid:player_id>/credits": operator.Credits,
    "operator/players/<uuid:player_id>/debits": operator.Debits,
    "operator/players/<uuid:player_id>/free-rounds": operator.FreeRounds,
    "operator/players/<uuid:player_id>/free-rounds/<uuid:grant_id>": operator.OneGrant,
    "operator/rounds/<uuid:round_id>": operator.OneRound,
    "operator/rounds/<uuid:round_id>/events": operator.Events,
    "operator/feed": operator.Feed,
    "operator/totals": operator.Totals,
}

urlpatterns = [
    *(path(route + slash, view.as_view()) for slash in ("", "/") for route, view in ROUTES.items()),
]
