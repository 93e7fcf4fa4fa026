"""The other parties' servers, on this machine. The tests and the fault campaign use them too."""
