"""What the parts share: a whole system on a throwaway folder, its players and their load, and reporting."""
