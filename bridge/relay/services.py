"""The settings, the database and the clients that the relay and the webhook work with."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NoReturn

from bridge.assistant.app_names import AppNames
from bridge.assistant.client import Assistant
from bridge.assistant.files import Storage
from bridge.base.errors import GoogleError
from bridge.base.runtime import Runtime
from bridge.base.settings import Settings
from bridge.base.transport import Call, Transport
from bridge.chat import cards
from bridge.chat.cards import ButtonWidget, Widget
from bridge.chat.client import Chat
from bridge.identity.directory import Directory
from bridge.identity.people import People
from bridge.relay.catalog import Catalog
from bridge.store.database import Database
from bridge.studio.client import Studio


class _NoRights:
    """A transport that refuses every call. It is used for sessions begun before BRIDGE_IDENTITY changed."""

    def call(self, call: Call) -> NoReturn:
        raise GoogleError(403, "OTHER_IDENTITY", "the session was begun under another BRIDGE_IDENTITY")

    download = call


@dataclass(frozen=True)
class RelayServices:
    """Implements `api.Services`, and adds what only the relay may use."""

    settings: Settings
    runtime: Runtime
    database: Database
    catalog: Catalog
    chat: Chat
    reader: Chat
    assistant: Assistant
    studio: Studio
    storage: Storage
    people: People | None  # the grants, if each person signs in
    directory: Directory
    app_names: AppNames
    owner: str = ""  # the Chat user whose rights the clients have; empty for the service account
    account: Callable[[], str] = lambda: ""  # returns the service account's email, if it is known

    @property
    def uses_sign_in(self) -> bool:
        return self.people is not None

    @property
    def has_rights(self) -> bool:
        """Whether these clients can act. They can't for work begun before BRIDGE_IDENTITY was changed."""
        return bool(self.owner) == self.uses_sign_in

    def learn_app_names(self) -> None:
        self.app_names.learn(self.assistant, self.runtime.now())

    def caller(self, email: str) -> str:
        return email if self.uses_sign_in else self.account()

    def acting_as(self, owner: str) -> "RelayServices":
        if not owner or owner == self.owner:
            return self
        transport = self.people.transport(owner) if self.people else _NoRights()
        assistant, studio, storage = Assistant(transport), Studio(transport, self.runtime), Storage(transport)
        return replace(self, assistant=assistant, studio=studio, storage=storage, owner=owner)

    def button(self, label: str, action: str, target: str = "") -> ButtonWidget:
        return cards.action_button(label, self.settings.url, action, target)

    def buttons(self, target: str = "", /, **labels: str) -> Widget:
        return cards.button_row([self.button(label, action, target) for action, label in labels.items()])


def build_services(
    transport: Transport,
    settings: Settings,
    runtime: Runtime,
    database: Database,
    catalog: Catalog,
    people: People | None = None,
    thread_transport: Transport | None = None,
) -> RelayServices:
    """Build the service account's services. When people sign in, it may speak only to Chat and to groups."""
    to_studio: Transport = _NoRights() if people else transport
    return RelayServices(
        settings=settings,
        runtime=runtime,
        database=database,
        catalog=catalog,
        chat=Chat(transport),
        reader=Chat(thread_transport or transport),
        assistant=Assistant(to_studio),
        studio=Studio(to_studio, runtime),
        storage=Storage(to_studio),
        people=people,
        directory=Directory(settings, transport, runtime.now),
        app_names=AppNames(settings.app),
    )
