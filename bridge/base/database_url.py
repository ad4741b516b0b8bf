"""Reads a database's URL as people paste it. No error quotes the URL, since it may hold a password."""

import re

_FORMS = "use sqlite:///PATH or postgresql://USER:PASSWORD@HOST/DATABASE"
_POSTGRESQL = re.compile(r"postgres(?:ql)?(?:\+psycopg)?://(.*)", re.IGNORECASE)
# The part after the login: a host name or [IPv6 address], then an optional :port, /database and ?options.
_ADDRESS = re.compile(r"(?:[\w.%-]*|\[[\da-f:.]+\])(?::\d{1,5})?(?:/[^?@]*)?(?:\?[^@]*)?", re.IGNORECASE)
_OPTION = re.compile(r"\?.*=")


def checked_url(typed: str) -> str:
    """Return the URL in SQLAlchemy's form. Raises ValueError if it is unreadable or ambiguous."""
    if re.fullmatch(r"sqlite:///(?!:memory:)[^?]+", typed):
        return typed
    url = _POSTGRESQL.fullmatch(typed)
    if url is None:
        raise ValueError(_FORMS)
    # Split at the last @. Otherwise the end of a password with an @ would be taken for the host, and printed.
    login, at, address = url[1].rpartition("@")
    # If `login` contains /database?option=, the @ may belong to an option's value, so the URL is ambiguous.
    _, _, after_slash = login.partition("/")
    if _OPTION.search(after_slash) or not _ADDRESS.fullmatch(address):
        raise ValueError(f"{_FORMS}, and percent-encode any @, / or ? in the password or an option: @ is %40")
    return f"postgresql+psycopg://{login.replace('@', '%40').replace('/', '%2F')}{at}{address}"
