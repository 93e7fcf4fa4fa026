"""Moves old months of history into the archive, and audits what is there.

`archiver` takes a month through its stages. Every module here but `months` and `status` loads pyarrow, so import
them only when there is work for them.
"""
