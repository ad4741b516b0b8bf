"""The two lists of people: what is given, and who loses by it."""

import re
from collections.abc import Mapping
from contextlib import suppress

from bridge.base.audience import Audience, read_people
from bridge.cli.deploying.environment import read_as
from bridge.cli.deploying.options import is_none
from bridge.cli.deploying.step import Problem


def domains(people: Audience) -> set[str]:
    return {entry for entry in people.entries if "@" not in entry}


def named(people: Audience) -> str:
    names = [*people.emails, *(f"members of {group}" for group in people.groups)]
    return ", ".join(names + [f"everyone at {domain}" for domain in sorted(domains(people))])


def read_lists(allow: str | None, approvers: str | None, operator: str) -> tuple[Audience, Audience]:
    if allow is None and operator.endswith(".gserviceaccount.com"):
        raise Problem("gcloud is signed in as a service account, which can't use Chat. Pass --allow.")
    askers = read_as("BRIDGE_ALLOW", operator if allow is None else allow, "--allow").allow
    if approvers is None or is_none(approvers):
        return askers, Audience()
    deciders = read_as("BRIDGE_APPROVERS", approvers, "--approvers").approvers
    shut_out = sorted(email for email in deciders.emails if email not in askers)
    if shut_out and not askers.groups:
        raise Problem(
            f"{', '.join(shut_out)} could approve nothing, since only those who may ask can press a button. "
            "Add them to --allow, or pass --approvers without them."
        )
    return askers, deciders


def deployed_list(variables: Mapping[str, str], setting: str) -> Audience:
    """Without the entries that match nobody, which an earlier version let through."""
    typed, entries = variables.get(setting, ""), set[str]()
    with suppress(ValueError):
        return read_people(typed)
    for word in re.split(r"[,;\s]+", typed):
        with suppress(ValueError):
            entries |= read_people(word).entries
    return Audience(frozenset(entries))


def dropped(before: Audience, after: Audience) -> Audience:
    """An address stays covered by its domain. A group doesn't, since its members may be anywhere."""
    covered = {email for email in before.emails if email in after}
    return Audience(before.entries - after.entries - covered)
