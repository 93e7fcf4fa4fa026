"""Progressive jackpots, which a brand adds to solo games without changing their rules or their draws."""
