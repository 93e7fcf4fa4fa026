"""The command line, the embedded servers, and the processes of `casino up`."""
