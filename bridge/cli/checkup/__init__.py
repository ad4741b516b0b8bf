"""The doctor command: checks that only read, and the trials of --live, which write."""
