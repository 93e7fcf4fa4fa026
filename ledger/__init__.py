"""Wallets and the transfers between them and the house. The ledger knows nothing of games."""
