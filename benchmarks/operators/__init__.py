"""The parts that measure what operators use: wallets, webhooks, imports and reports."""
