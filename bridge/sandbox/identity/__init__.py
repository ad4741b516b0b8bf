"""Fakes of Google's identity services: signed tokens, access tokens and a person's sign-in."""
