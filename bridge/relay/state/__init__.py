"""Keeps the features' state in the store, and provides the transactions that they work in."""
