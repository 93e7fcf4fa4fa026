"""Importing and storing the books of games that were made for Stake Engine. `games.sdk.books` gives the format."""
