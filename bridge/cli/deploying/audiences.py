"""Reads and compares deploy's two lists of people: who may ask the assistant, and who may approve changes.

Each list is an `Audience` of emails, groups and whole domains. The *operator* is the person who runs deploy.
"""

from collections.abc import Mapping

from bridge.base.audience import Audience, read_people
from bridge.cli.deploying.access import is_person
from bridge.cli.deploying.environment import read_as
from bridge.cli.deploying.options import is_none
from bridge.cli.deploying.step import Problem


def domains(people: Audience) -> set[str]:
    """Return the entries of a list of people that name a whole domain."""
    return {entry for entry in people.entries if "@" not in entry}


def in_words(people: Audience) -> str:
    """Describe a list of people in English, such as "a@example.com, everyone at example.org"."""
    names = [*people.emails, *(f"members of {group}" for group in people.groups)]
    return ", ".join(names + [f"everyone at {domain}" for domain in sorted(domains(people))])


def read_lists(allow: str | None, approvers: str | None, operator: str) -> tuple[Audience, Audience]:
    """Return who may ask and who may approve. By default, the operator may ask and nobody may approve."""
    if allow is None and not is_person(operator):
        raise Problem(f"gcloud is signed in as {operator}, which can't use Chat. Pass --allow.")
    typed_askers = operator if allow is None else allow
    askers = read_as("BRIDGE_ALLOW", typed_askers, called="--allow").allow
    if approvers is None or is_none(approvers):
        return askers, Audience()
    deciders = read_as("BRIDGE_APPROVERS", approvers, called="--approvers").approvers
    shut_out = sorted(email for email in deciders.emails if email not in askers)
    if shut_out and not askers.groups:  # a listed group might include them
        raise Problem(
            f"{', '.join(shut_out)} could approve nothing, since only those who may ask can press a button. "
            "Add them to --allow, or pass --approvers without them."
        )
    return askers, deciders


def deployed_list(variables: Mapping[str, str], setting: str) -> Audience:
    """Return the people in a deployed setting. An invalid value reads as empty, so that deploy can fix it."""
    try:
        return read_people(variables.get(setting, ""))
    except ValueError:
        return Audience()


def addresses_in(*lists: Audience) -> set[str]:
    """Return the emails of the people and groups in the lists, leaving out the domains."""
    return {email for people in lists for email in people.emails + people.groups}


def visibility_list(allow: Audience, approvers: Audience, operator: str) -> set[str]:
    """Return the addresses for the Chat app's visibility list, which decides who can find the app.

    That list can't hold a domain, so an operator who is allowed only through a domain is added by email.
    """
    addresses = addresses_in(allow, approvers)
    if is_person(operator) and operator in allow:
        addresses.add(operator)
    return addresses


def dropped(before: Audience, after: Audience) -> Audience:
    """Return the entries of `before` that lose access in `after`.

    An email keeps access if its domain is listed. A group doesn't, since its members may be in any domain.
    """
    covered = {email for email in before.emails if email in after}
    return Audience(before.entries - after.entries - covered)
