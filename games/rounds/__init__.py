"""Rounds: accepted by the web process, played by workers, stored as events."""
