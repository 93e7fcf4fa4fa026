"""Rounds: accepted by the web process, played by workers, and stored as events.

To follow a bet, read `operations.accept_bets` and what it calls in `facts`, `checks` and `funding`. Then read
`runner.play_rounds` and `play.advance`.
"""
