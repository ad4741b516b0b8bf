"""What the relay and the webhook work with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NoReturn

from bridge.assistant.app_names import AppNames
from bridge.assistant.client import Assistant
from bridge.assistant.files import Storage
from bridge.base.errors import GoogleError
from bridge.base.runtime import Runtime
from bridge.base.settings import Settings
from bridge.base.transport import Call, Transport
from bridge.chat.client import Chat
from bridge.identity.directory import Directory
from bridge.identity.people import People
from bridge.relay.feature import Feature, NoticeKind, OwnTurn, Role
from bridge.store.database import Database
from bridge.store.notices import Notice
from bridge.studio.client import Studio


class _NoRights:
    """For a session begun under the other BRIDGE_IDENTITY. Nobody's rights stand in for another's."""

    def call(self, call: Call) -> NoReturn:
        raise GoogleError(403, "OTHER_IDENTITY", "the session was begun under another BRIDGE_IDENTITY")

    download = call


@dataclass(frozen=True)
class Services:
    settings: Settings
    runtime: Runtime
    database: Database
    chat: Chat
    assistant: Assistant
    studio: Studio
    storage: Storage
    people: People | None  # only when each person signs in
    directory: Directory
    reader: Chat  # with the scope that a thread's messages take
    app_names: AppNames
    features: Sequence[Feature]
    owner: str = ""  # see `acting_as`

    @property
    def has_rights(self) -> bool:
        """False for what was begun under the other BRIDGE_IDENTITY."""
        return bool(self.owner) == bool(self.people)

    @cached_property
    def kinds(self) -> dict[str, NoticeKind]:
        return {kind.shape.kind: kind for feature in self.features for kind in feature.notices}

    @cached_property
    def own_turns(self) -> dict[str, OwnTurn]:
        return {kind: run for feature in self.features for kind, run in feature.turns.items()}

    def role_of(self, notice: Notice) -> Role | None:
        """None once it is wiped, and for a kind that only another version knows."""
        return kind.role if (kind := self.kinds.get(notice.kind)) else None

    def learn_app_names(self) -> None:
        self.app_names.learn(self.assistant, self.runtime.now())

    def acting_as(self, owner: str) -> "Services":
        """The owner is a Chat user, or empty for the service account."""
        if not owner:
            return self
        transport = self.people.transport(owner) if self.people else _NoRights()
        assistant, studio, storage = Assistant(transport), Studio(transport), Storage(transport)
        return replace(self, assistant=assistant, studio=studio, storage=storage, owner=owner)


def services_over(
    transport: Transport,
    settings: Settings,
    runtime: Runtime,
    database: Database,
    features: Sequence[Feature],
    people: People | None = None,
    reading: Transport | None = None,
) -> Services:
    """When people sign in, the service account speaks only to Chat."""
    own: Transport = _NoRights() if people else transport
    clients = Chat(transport), Assistant(own), Studio(own), Storage(own)
    rest = Directory(settings, transport, runtime.now), Chat(reading or transport), AppNames(settings.app)
    return Services(settings, runtime, database, *clients, people, *rest, features)
