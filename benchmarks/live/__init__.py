"""The parts that measure live tables."""
