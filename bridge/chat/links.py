"""Addresses that open a space or a thread in Chat."""


def link_to(name: str, *, direct: bool) -> str:
    """Return the address of a space or a thread, given its resource name and whether it is a direct chat.

    Google documents no address for a thread. This is the space's `spaceUri` with the thread's id added.
    """
    ids = name.split("/")[1::2]  # "spaces/A/threads/B" gives A and B
    return "/".join(["https://chat.google.com", "dm" if direct else "room", *ids])
