"""Two games for Evenhand. They share no code, so that either folder can be copied alone."""
