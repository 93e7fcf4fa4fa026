"""Brands, players, their accounts, sessions and limits, and the keys of the operator's systems."""
