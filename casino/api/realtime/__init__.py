"""The routes that wait, and so run on the event loop: bets, actions, reads that wait, and the stream.

They wait for a batch, a worker, a notification or an operator's wallet, and hold no thread while they do. A hanging
wallet therefore cannot take the threads that every other route runs in.
"""
