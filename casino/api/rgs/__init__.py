"""Stake Engine's game protocol, translated onto the ordinary bet and action. Its docs call a server an RGS."""
