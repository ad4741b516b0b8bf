"""Runs real bridges against the fakes, and plays the parts of Chat, Cloud Tasks and a browser."""
