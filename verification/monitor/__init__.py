"""The return monitor: whether games pay, and draws come up, as often as their rules say."""
