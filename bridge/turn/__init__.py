"""Decides what a turn's answer should look like in Chat, and which write to make next.

This is the pure core: it uses no socket, clock or database. Start reading at next_write.py.
"""
