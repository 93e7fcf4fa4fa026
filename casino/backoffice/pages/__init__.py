"""One module for each section of the admin."""
