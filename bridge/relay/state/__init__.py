"""Keeps the features' stored values in the database, and implements the transactions that features use."""
