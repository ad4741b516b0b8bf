"""Collects the context that replaying a recorded conversation needs, and that Chat's events don't carry.

That context is the bridge's settings, and each person's groups and sign-in state.
"""

from collections.abc import Iterable

from bridge.base.audience import Audience
from bridge.base.settings import Settings
from bridge.base.values import Json
from bridge.model.people import Person
from bridge.recording.disguise import Disguise
from bridge.relay.services import RelayServices
from bridge.store import grants, people


def settings_of(settings: Settings, disguise: Disguise) -> dict[str, str]:
    """Return the settings that decide what the bridge answers, disguised like the rest of a recording."""

    def listed(audience: Audience) -> list[str]:
        # An entry may have a prefix, as in "group:EMAIL". Only the address after it is replaced.
        labelled = (entry.rpartition(":") for entry in audience.entries)
        return sorted(label + colon + disguise.address(address) for label, colon, address in labelled)

    lists = {
        "BRIDGE_APP": map(disguise.text, settings.app),
        "BRIDGE_ALLOW": listed(settings.allow),
        "BRIDGE_APPROVERS": listed(settings.approvers),
        "BRIDGE_EXTERNAL_SPACES": sorted(map(disguise.text, settings.external_spaces)),
        "BRIDGE_RULES": [f"{disguise.text(app)}={rule}" for app, rule in settings.rules.items()],
        "BRIDGE_TRY": sorted(map(disguise.text, settings.triable)),
        "BRIDGE_RELEASE": sorted(map(disguise.text, settings.release)),
    }
    return {name: ",".join(items) for name, items in lists.items()} | {
        "BRIDGE_STREAMS": settings.streams,
        "BRIDGE_IDENTITY": settings.identity,
        "BRIDGE_READ_THREADS": str(settings.read_threads).lower(),
        "BRIDGE_BUCKET": "uploads-agent-assist-artifacts" if settings.bucket else "",
    }


def about(services: RelayServices, person: Person, *, with_unknown_groups: bool = True) -> Json:
    """Return a person's name, group memberships and sign-in state.

    These are recorded with each event, because each space is recorded in its own file and the bridge may have
    learned them in another space. A group is *unknown* if Google couldn't say whether the person is in it.
    """
    facts: Json = {"user": {"name": person.id, "displayName": person.name, "email": person.email}}
    # For each group that the bridge has asked Google about: True, False, or None for unknown.
    memberships = services.directory.answers(person.email).items()
    groups = {
        group: is_member for group, is_member in memberships if with_unknown_groups or is_member is not None
    }
    if groups:
        facts["groups"] = groups
    # `services.people` is set only when people sign in. A grant is a person's stored OAuth authorisation.
    if services.people and person.id:
        with services.database.reading() as tx:
            grant = grants.find(tx, person.id)
        if grant is None:
            facts["signedIn"] = "no"
        else:
            facts["signedIn"] = "for files" if grant.files else "yes"  # "for files" also covers attachments
    return facts


def about_others(services: RelayServices, keys: Iterable[str]) -> list[Json]:
    """Return the result of `about` for each person, given by user id or by email.

    A person who has never used the app is included if given by email, and left out if given by id.
    """
    keys = sorted(keys)
    with services.database.reading() as tx:
        known = people.known(tx, keys)
    facts = []
    for key in keys:
        if key in known:
            person = known[key]
        elif "@" in key:
            person = Person(id="", email=key, name="")
        else:
            continue
        facts.append(about(services, person, with_unknown_groups=False))
    return facts
