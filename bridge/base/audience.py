"""Reads lists of people from whatever was pasted, such as an IAM policy, an email's To line or a link."""

import re
from dataclasses import dataclass

_DOMAIN = re.compile(r"(?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?\.)+[a-z][a-z0-9-]+")
_LOCAL_PART = re.compile(r"[\w'+%-]+(?:\.[\w'+%-]+)*", re.ASCII)
_NAMED = re.compile(r'((?:^|")[^"<>]*"|[^,;<>"\r\n]*?) *<([^<>]*)>')  # Kim Lee <kim@example.com>
_LINKED = re.compile(r"\[[^][]*\]\((mailto:[^()]*)\)")  # a Markdown link to an email address
# The prefix of an IAM member or a link.
_LABEL = re.compile(r"\b(user|mailto|domain|group|serviceaccount):\s*")
# Turns curly quotes and East Asian commas into ASCII, and deletes invisible characters.
_LOOK_ALIKES = str.maketrans(
    {"\u201c": '"', "\u201d": '"', "\u2018": "'", "\u2019": "'", "\uff0c": ",", "\u3001": ","}
    | dict.fromkeys("\u200b\u200e\u200f\u202a\u202c\u2060\ufeff")
)
_MALFORMED = "is not an email or a domain. List them like alex@example.com,example.org"


@dataclass(frozen=True)
class Audience:
    """A list of emails, domains and groups. A domain doesn't include its subdomains.

    `email in audience` doesn't check the members of groups. identity/directory.py does that.
    """

    entries: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.entries)

    def __contains__(self, email: str) -> bool:
        name, _, domain = email.lower().rpartition("@")
        return bool(name) and (email.lower() in self.entries or domain in self.entries)

    @property
    def emails(self) -> list[str]:
        """The emails of the people who are listed individually."""
        return sorted(entry for entry in self.entries if "@" in entry and not entry.startswith("group:"))

    @property
    def groups(self) -> list[str]:
        """The emails of the groups that are listed."""
        return sorted(entry.removeprefix("group:") for entry in self.entries if entry.startswith("group:"))

    @property
    def is_one_person(self) -> bool:
        """Whether the list is a single person's email."""
        return len(self.entries) == len(self.emails) == 1

    def overlaps(self, other: "Audience") -> bool:
        """Return whether someone may be on both lists. A group is assumed to hold anyone."""
        if self and other and (self.groups or other.groups):
            return True
        if self.entries & other.entries:
            return True
        return any(email in other for email in self.emails) or any(email in self for email in other.emails)


def read_people(typed: str) -> Audience:
    """Parse a list of emails, domains and groups. Raises ValueError, which names each invalid entry."""
    text = typed.lower().translate(_LOOK_ALIKES)
    text = _LINKED.sub(r"\1", text)  # [Kim](mailto:kim@example.com) becomes mailto:kim@example.com
    text = _NAMED.sub(_without_name, text)
    text = _LABEL.sub(r"\1:", text)  # drop any space after a label, to keep it with its entry
    words = (word.strip("\"'`[](){}") for word in re.split(r"[,;\s]+", text))
    items = [word for word in words if word not in ("", "-")]  # a lone "-" is a list's bullet
    entries, problems = set(), []
    for item in items:
        label, _, entry = item.rpartition(":")
        if label == "mailto":
            entry, _, _ = entry.partition("?")  # drop options such as ?subject=
        entry = entry.removeprefix("*@").removeprefix("@").removesuffix(".")
        entries.add(f"group:{entry}" if label == "group" else entry)
        if problem := _problem(label, entry):
            problems.append(f"{item!r} {problem}")
    if problems or not items:
        raise ValueError(". ".join(problems) or f"{typed!r} {_MALFORMED}")
    return Audience(frozenset(entries))


def _without_name(named: re.Match[str]) -> str:
    """Reduce `Kim Lee <kim@example.com>` to its address.

    If the name looks like an email, a domain or a group, the text is left unchanged, and so fails validation.
    Dropping such a name could lose an entry, and accepting it could let a whole domain in.
    """
    name, address = named.groups()
    repeats_it = name.strip(" \"'") == address.removeprefix("mailto:")
    is_unclear = re.search(r"@|\w\.\w\w|group:", name) and not repeats_it
    return named[0] if is_unclear else f",{address},"


def _problem(label: str, entry: str) -> str:
    """Return what is wrong with an entry and how to fix it, or "" if nothing is."""
    local, at, domain = entry.rpartition("@")
    if label != "group" and domain == "googlegroups.com":
        return f"is a group. Give it as group:{entry}" if at else "is the domain of groups. Give group:EMAIL"
    if label == "group" and not at:
        return "names no group. Give the group's whole email"
    if label == "serviceaccount" or domain.endswith(".gserviceaccount.com"):
        return "is a service account, which can't write in Chat. Take it out"
    if label.startswith("deleted:"):
        return "is a deleted account. Take it out"
    if domain.startswith(("*.", ".")):
        return "has a wildcard, and a domain matches only itself. List each subdomain"
    if label in ("http", "https") or (not at and domain.startswith("www.")):
        return "is a web address. Give what follows the @ in people's emails, such as example.org"
    if not _DOMAIN.fullmatch(domain) or (at and not _LOCAL_PART.fullmatch(local)):
        return _MALFORMED
    if label in ("user", "mailto") and not at:
        return f"names no person. Give a whole email, or domain:{domain} for everyone there"
    if label == "domain" and at:
        return f"is an email, not a domain. Give {entry} for that person, or {domain} for everyone there"
    return "" if label in ("", "user", "mailto", "domain", "group") else _MALFORMED
