"""Three games for Evenhand. They share no code, so that any folder can be copied alone."""
