"""Counting what a machine's spins win, without visiting every combination of stops, and simulating what is too
large to count.

It loads NumPy, so it is imported only by what prices or tunes a machine. A process that only plays never needs it.
"""
