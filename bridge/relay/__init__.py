"""Runs jobs: turns, and whatever the features declare in feature.py. It names no feature."""
