"""What decides a bridge's answers and comes with no event: its settings, and what it knows of people."""

from collections.abc import Iterable

from bridge.base.audience import Audience
from bridge.base.settings import Settings
from bridge.base.values import Json
from bridge.relay.services import Services
from bridge.store import grants, people
from bridge.web.recorder.disguise import Disguise


def settings_of(settings: Settings, disguise: Disguise) -> dict[str, str]:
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
    }
    return {name: ",".join(items) for name, items in lists.items()} | {
        "BRIDGE_STREAMS": settings.streams,
        "BRIDGE_IDENTITY": settings.identity,
        "BRIDGE_READ_THREADS": str(settings.read_threads).lower(),
        "BRIDGE_BUCKET": "uploads-agent-assist-artifacts" if settings.bucket else "",
    }


def about(services: Services, person: people.Person, *, doubts: bool = True) -> Json:
    """It may all have been learned in another space, whose recording is another file."""
    facts: Json = {"user": {"name": person.person, "displayName": person.name, "email": person.email}}
    answers = services.directory.answers(person.email).items()
    if groups := {group: member for group, member in answers if doubts or member is not None}:
        facts["groups"] = groups
    if services.people and person.person:
        with services.database.reading() as tx:
            grant = grants.find(tx, person.person)
        facts["signedIn"] = "no" if grant is None else "for files" if grant.files else "yes"
    return facts


def about_others(services: Services, keys: Iterable[str]) -> list[Json]:
    """By id or by email. One who has never used the app has only an email, or is left out."""
    with services.database.reading() as tx:
        known = people.known(tx, keys := sorted(keys))
    found = (known.get(key, people.Person("", key, "")) for key in keys if key in known or "@" in key)
    return [about(services, person, doubts=False) for person in found]
