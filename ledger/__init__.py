"""Wallets and the transfers between them and the house. It knows nothing of games."""
