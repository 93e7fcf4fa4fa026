"""The built-in games, one folder each. Like any game, each is found by entry point and uses only `games.sdk`."""
