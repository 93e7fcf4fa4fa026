"""Players, their sessions and free coins, and the keys of the operator's systems."""
