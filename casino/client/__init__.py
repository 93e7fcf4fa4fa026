"""Static files for browsers: the drawing of each kind of game."""
