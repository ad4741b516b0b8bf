"""Checks access for a message, a command or a click, and then runs its handler."""
