"""The doctor command: read-only checks of a set-up, and the tests of --live, which make real changes."""
