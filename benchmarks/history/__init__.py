"""The parts that measure a long history, and the ways in which they make one."""
