"""The parts that measure solo play."""
