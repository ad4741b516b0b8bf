"""What the relay and the webhook work with."""

from dataclasses import dataclass, replace
from typing import NoReturn

from bridge.assistant.app_names import AppNames
from bridge.assistant.client import Assistant
from bridge.assistant.files import Storage
from bridge.base.errors import GoogleError
from bridge.base.runtime import Runtime
from bridge.base.settings import Settings
from bridge.base.transport import Call, Transport
from bridge.chat.client import Chat
from bridge.identity.people import People
from bridge.store.database import Database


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
    storage: Storage
    people: People | None  # only when each person signs in
    app_names: AppNames

    @property
    def approvable(self) -> bool:
        return bool(self.settings.approvers or self.people)

    def learn_app_names(self) -> None:
        self.app_names.learn(self.assistant, self.runtime.now())

    def acting_as(self, owner: str) -> "Services":
        """The owner is a Chat user, or empty for the service account."""
        if not owner:
            return self
        transport = self.people.transport(owner) if self.people else _NoRights()
        return replace(self, assistant=Assistant(transport), storage=Storage(transport))


def services_over(
    transport: Transport,
    settings: Settings,
    runtime: Runtime,
    database: Database,
    people: People | None = None,
) -> Services:
    """When people sign in, the service account speaks only to Chat."""
    own: Transport = _NoRights() if people else transport
    return Services(
        settings,
        runtime,
        database,
        Chat(transport),
        Assistant(own),
        Storage(own),
        people,
        AppNames(settings.app),
    )
