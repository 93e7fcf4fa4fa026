"""What ties a brand's own systems to ours: its file, its feed, its webhooks, its own wallet, and the outbox."""
