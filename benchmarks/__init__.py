"""Measures the bridge in the sandbox, beside two other libraries and an ideal writer.

Run it with `make bench`.

The two libraries are called peers, and anything that is measured is a contender. stage.py records what a
contender shows in Chat, scoring.py turns that into waits, and each part in __main__.py makes one table.
"""
