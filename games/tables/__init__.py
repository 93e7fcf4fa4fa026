"""Live tables and their spins. `games.rounds.dealer` turns them."""
