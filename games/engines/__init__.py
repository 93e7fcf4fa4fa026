"""The built-in games, one folder each. They are installed by entry point, and use only `games.sdk`, as any game does.

Programs may also import the modules below from this package, so each is the same module under both names.
"""

import sys

from games.sdk import contract, playing, reading, ruleset, sharing, sheet, simulation, stakes, stream

for _module in (contract, playing, reading, ruleset, sharing, sheet, simulation, stakes, stream):
    sys.modules[_module.__name__.replace("games.sdk", __name__)] = _module
