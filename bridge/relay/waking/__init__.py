"""Finds the background jobs that are due and runs them, on threads or through Cloud Tasks."""
