"""Signed Merkle roots over history, which someone with every right on the database still cannot rewrite."""
