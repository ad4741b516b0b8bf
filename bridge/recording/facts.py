"""Describes what a replay needs and no event carries: the settings, and what the bridge knows of people."""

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
    """Return a person's name, groups and state of sign-in.

    They are recorded with each event, since the bridge may have learned them in another space, whose
    recording is another file. A group is unknown when Google couldn't say whether the person is in it.
    """
    facts: Json = {"user": {"name": person.id, "displayName": person.name, "email": person.email}}
    answers = services.directory.answers(person.email).items()
    if groups := {group: member for group, member in answers if with_unknown_groups or member is not None}:
        facts["groups"] = groups
    if services.people and person.id:
        with services.database.reading() as tx:
            grant = grants.find(tx, person.id)
        if grant is None:
            facts["signedIn"] = "no"
        else:
            facts["signedIn"] = "for files" if grant.files else "yes"
    return facts


def about_others(services: RelayServices, keys: Iterable[str]) -> list[Json]:
    """Return the facts about people who are given by id or by email.

    Of someone who has never used the app only an email can be known, so an unknown id is left out.
    """
    keys = sorted(keys)
    with services.database.reading() as tx:
        known = people.known(tx, keys)
    found = (known.get(key, Person("", key, "")) for key in keys if key in known or "@" in key)
    return [about(services, person, with_unknown_groups=False) for person in found]
