"""What ties a brand's own systems to ours: its file, its feed, and the outbox that sends its webhooks."""
