"""The job of a session: its turns. Start at run.py."""
