"""Derives resource names and console URLs for a CX Agent Studio app and its assistant sessions."""


def app_of(session: str) -> str:
    """Return the resource name of the app that a session belongs to."""
    return session.partition("/assistantSessions/")[0]


def console_url(app: str) -> str:
    """Return the address of the app in CX Agent Studio's console."""
    return f"https://ces.cloud.google.com/{app}"
