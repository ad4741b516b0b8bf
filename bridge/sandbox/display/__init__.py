"""Renders the fake Chat's messages as text, for terminals and for comparing with expected messages."""
