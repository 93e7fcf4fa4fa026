"""The games: their engines, published rules, seeds and rounds."""
