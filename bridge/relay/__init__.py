"""Relays requests and answers between Chat and the assistant, and implements `bridge.api`.

Nothing in this package refers to a particular feature.
"""
