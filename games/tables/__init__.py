"""Live tables and their spins. `games.rounds.table_scheduler` advances them."""
