"""The ordinary DRF views, with one module for each group of routes. Each request runs in a thread."""
