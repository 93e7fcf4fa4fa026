"""Games and their published rules, version by version."""
