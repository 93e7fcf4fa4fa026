"""A history as a file, which anyone can check with no server."""
