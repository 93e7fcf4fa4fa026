"""For browsers: the reference client, the public rules pages, and the policy that every page is served under."""
