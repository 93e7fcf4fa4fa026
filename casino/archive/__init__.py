"""The archive: old months of history, kept as Parquet files in a folder or in S3.

This package finds and reads archived rows. `verification.archiving` writes and audits them, and docs/archive.md gives
the files' format. `layout`, `reader` and `storage` must not be imported at start-up, because they load
pyarrow, which a system with no archive should not pay for.
"""
