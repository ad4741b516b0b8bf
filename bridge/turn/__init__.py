"""Decides what a turn's answer should look like in Chat, and which write (API call) to make next.

A turn is one request to the assistant, with its answer. This package only computes: it uses no network, clock
or database. Start reading at next_write.py.
"""
