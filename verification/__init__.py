"""Checks that what is stored follows from the seeds, the rules and the transfers."""
