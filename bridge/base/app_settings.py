"""Parses the settings that name CX Agent Studio apps, including the approval rule for each app."""

import re
from enum import StrEnum

from bridge.base.audience import Audience

# An app's resource name or console URL. The groups are its project, location and id.
APP = re.compile(
    r"(?:(?:https://)?ces\.cloud\.google\.com)?/?"
    r"projects/([\w.:-]+)/locations/([\w-]+)/apps/([\w-]+)(?:[/?#].*)?",
    re.IGNORECASE | re.ASCII,
)
# The spaces and quotes that get pasted around a value.
WRAPPING = " \t\r\n\xa0\ufeff\"'\u2018\u2019\u201c\u201d"


def items_in(value: str) -> list[str]:
    """Split a setting into its items, without the quotes and brackets that came along with them."""
    items = [word.strip(WRAPPING + "[]") for word in re.split(r"[,;\s]+", value)]
    return [item for item in items if item]


class Rule(StrEnum):
    """Who can approve a change to an app."""

    APPROVER = "approver"  # anyone who is an approver
    SECOND_PERSON = "second-person"  # an approver other than the people who asked for the change
    READ_ONLY = "read-only"  # nobody


def app_named(typed: str, apps: tuple[str, ...]) -> str:
    """Return the app that was typed as an id, a resource name or a console URL.

    Raises ValueError unless exactly one of `apps` matches.
    """
    match = APP.fullmatch(typed)
    ending = "projects/{}/locations/{}/apps/{}".format(*match.groups()) if match else f"/apps/{typed}"
    found = {app for app in apps if app.lower().endswith(ending.lower())}
    if len(found) > 1:
        raise ValueError(f"{typed!r} is the id of several apps in BRIDGE_APP. Give its whole resource name")
    if not found:
        ids = ", ".join(app.rpartition("/")[2] for app in apps)
        raise ValueError(f"{typed!r} is not an app in BRIDGE_APP. Give the id of one, not its title: {ids}")
    return found.pop()


def read_rules(typed: str, apps: tuple[str, ...]) -> dict[str, Rule]:
    """Read BRIDGE_RULES, a list of APP=RULE, into each app's rule. Raises ValueError if it is malformed."""
    rules: dict[str, Rule] = {}
    # Accept spellings such as "second person" and "read_only". The lookahead skips words that come before an
    # =, since those are part of an app's name.
    typed = re.sub(r"(?i)\b(second|read)[ _]?(person|only)\b(?![^\s,;]*\s*=)", r"\1-\2", typed)
    typed = re.sub(rf"[{WRAPPING}]*=[{WRAPPING}]*", "=", typed)  # drop spaces and quotes around each =
    for item in items_in(typed):
        name, _, word = item.rpartition("=")
        if not name or word.lower() not in tuple(Rule):
            raise ValueError(f"{item!r} is not APP=RULE, where RULE is one of {', '.join(Rule)}")
        app = app_named(name, apps)
        rule = Rule(word.lower())
        if app in rules and rules[app] is not rule:
            raise ValueError(f"{name!r} has two rules. Keep one")
        rules[app] = rule
    return rules


def check_satisfiable(rule: Rule, allow: Audience, approvers: Audience, identity: str) -> None:
    """Raise ValueError if nobody could ever approve a change under that rule.

    `allow`, `approvers` and `identity` are the BRIDGE_* settings of those names. With the identity "user",
    people act with their own Google permissions, so the default rule needs no list of approvers.
    """
    if rule is Rule.READ_ONLY or (rule is Rule.APPROVER and identity == "user" and not approvers):
        return
    if not approvers.overlaps(allow):
        raise ValueError(f"{rule} needs someone in BRIDGE_APPROVERS who is also in BRIDGE_ALLOW")
    if rule is Rule.SECOND_PERSON and allow.is_one_person:
        raise ValueError(f"{rule} needs at least two people in BRIDGE_ALLOW")
