"""The parts that measure pricing, simulation and the return monitor."""
