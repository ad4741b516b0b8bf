"""The names and addresses of an app and its sessions."""


def app_of(session: str) -> str:
    return session.partition("/assistantSessions/")[0]


def console_url(app: str) -> str:
    return f"https://ces.cloud.google.com/{app}"
