"""The games as pure functions. Play, practice, verification and replay all go through them."""
