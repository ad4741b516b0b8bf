"""Stores the bridge's state in SQLite or PostgreSQL.

database.py explains transactions, and tables.py has the schema. Most other modules hold the queries for one
table, as functions that take a transaction.
"""
