"""Server seeds: committed, kept encrypted, paired with a client seed, and revealed."""
