"""Runs the handler of a message, a command or a click, behind its guards."""
