"""The HTTP server, which verifies and parses Chat's events, checks access, and runs their handlers."""
