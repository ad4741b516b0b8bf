"""`make bench`: the deployed set-up, two peers and an ideal writer, measured in the sandbox."""
