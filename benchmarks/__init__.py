"""Speed and memory, measured on throwaway servers. Run it with `./dev bench`."""
