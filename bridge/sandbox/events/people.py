"""Builds the sample people and spaces that appear in tests' Chat events."""

from bridge.sandbox.base.wire import Json


def person(name: str, email: str | None = None) -> Json:
    """Return a Chat user, at example.com unless an email is given.

    An empty email is left out, as Chat may do.
    """
    user = {
        # Derive a stable numeric id from the name, with at most the 21 digits of a real id.
        "name": f"users/{int.from_bytes(name.encode()) % 10**21}",
        "displayName": f"{name} Example",
        "email": f"{name.lower()}@example.com" if email is None else email,
        "type": "HUMAN",
    }
    return {key: value for key, value in user.items() if value}


def named_space(space_id: str, threading: str = "THREADED_MESSAGES") -> Json:
    """Return a space for several people."""
    return {
        "name": f"spaces/{space_id}",
        "type": "ROOM",
        "displayName": space_id,
        "spaceType": "SPACE",
        "spaceUri": f"https://chat.google.com/room/{space_id}?cls=11",
        "spaceThreadingState": threading,
    }


def direct_message(space_id: str, session_state: str = "") -> Json:
    """Return a direct chat between a person and the app.

    With the session state "THREAD", each thread is a conversation of its own and can have a title.
    """
    session = {"sessionState": session_state} if session_state else {}
    return session | {
        "name": f"spaces/{space_id}",
        "type": "DM",
        "singleUserBotDm": True,
        "spaceType": "DIRECT_MESSAGE",
        "spaceUri": f"https://chat.google.com/dm/{space_id}?cls=11",
        "spaceThreadingState": "THREADED_MESSAGES",
    }


def direct_chat(user: Json) -> Json:
    """Return a person's own direct chat with the app.

    The fake Chat learns of it from its first event, or from `FakeChat.install`.
    """
    first_name = user["displayName"].split()[0]
    return direct_message(f"Direct{first_name}")


ALEX = person("Alex")
SAM = person("Sam")
SPACE = named_space("Team")
DM = direct_message("Direct")
THREADED_DM = direct_message("Conversations", "THREAD")
