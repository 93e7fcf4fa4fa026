"""All that a game may import. Its tests may also use `games.sdk.testing`. docs/game-sdk.md describes both."""

from casino.core.documents import MAX_INTEGER, quote
from casino.core.refusals import AlreadyChosen, Invalid, WrongState
from games.sdk.bingo import BINGO_BALLS, BINGO_LINES, FREE_STAR, bingo_line_chances, deal_bingo_card
from games.sdk.books import BookGame, BookMode, ReadBookFile
from games.sdk.contract import (
    Engine,
    Frequencies,
    Prompt,
    Share,
    Turn,
    accept_offered,
    accept_pick,
    accept_spins,
    offer_spins,
)
from games.sdk.events import Action, Event, Offer, OptionPicked, SpinsRequested, TimedAction
from games.sdk.families import BetFamily
from games.sdk.multipliers import Multipliers, times
from games.sdk.reading import MAX_ITEMS, Node, check_weights, report_repeats
from games.sdk.sheet import (
    BetReturn,
    Breakdown,
    Margins,
    NoPrice,
    ReturnEstimate,
    Row,
    Sheet,
    TopAward,
    Topic,
    WorstPlay,
    win_bands,
)
from games.sdk.stakes import Stakes, read_single_stake
from games.sdk.stream import Stream
from games.sdk.strings import gettext, ngettext, number
from games.sdk.strips import StripGame, Strips, Target
from games.sdk.tables import LiveGame, PotEntry, SharedPot, TableGame

__all__ = [
    "BINGO_BALLS",
    "BINGO_LINES",
    "FREE_STAR",
    "MAX_INTEGER",
    "MAX_ITEMS",
    "Action",
    "AlreadyChosen",
    "BetFamily",
    "BetReturn",
    "BookGame",
    "BookMode",
    "Breakdown",
    "Engine",
    "Event",
    "Frequencies",
    "Invalid",
    "LiveGame",
    "Margins",
    "Multipliers",
    "NoPrice",
    "Node",
    "Offer",
    "OptionPicked",
    "PotEntry",
    "Prompt",
    "ReadBookFile",
    "ReturnEstimate",
    "Row",
    "Share",
    "SharedPot",
    "Sheet",
    "SpinsRequested",
    "Stakes",
    "Stream",
    "StripGame",
    "Strips",
    "TableGame",
    "Target",
    "TimedAction",
    "TopAward",
    "Topic",
    "Turn",
    "WorstPlay",
    "WrongState",
    "accept_offered",
    "accept_pick",
    "accept_spins",
    "bingo_line_chances",
    "check_weights",
    "deal_bingo_card",
    "gettext",
    "ngettext",
    "number",
    "offer_spins",
    "quote",
    "read_single_stake",
    "report_repeats",
    "times",
    "win_bands",
]
