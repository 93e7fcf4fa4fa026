"""A fault campaign on a throwaway system. Run it with `./dev chaos`."""
