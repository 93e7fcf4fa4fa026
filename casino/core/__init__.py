"""What every other package builds on. It knows nothing of coins or games."""
