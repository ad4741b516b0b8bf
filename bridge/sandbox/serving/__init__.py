"""Serves the fakes over HTTP on loopback."""
