"""Bundles the settings, the database and Google's clients, for the webhook and the background jobs.

The clients of CX Agent Studio and Cloud Storage act either as the service account or, when BRIDGE_IDENTITY is
"user", as one signed-in person. `api.Services` documents the methods.
"""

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
    """A transport that refuses every call.

    It stands in for credentials that the current BRIDGE_IDENTITY doesn't allow, as when a conversation began
    before that setting was changed.
    """

    def call(self, call: Call) -> NoReturn:
        raise GoogleError(403, "OTHER_IDENTITY", "the session was begun under another BRIDGE_IDENTITY")

    download = call  # a transport's other method is refused in the same way


@dataclass(frozen=True)
class RelayServices:
    """Implements `api.Services`, and adds what only the relay may use."""

    settings: Settings
    runtime: Runtime
    database: Database
    catalog: Catalog
    chat: Chat
    reader: Chat  # has the extra scope for reading a thread's messages
    assistant: Assistant
    studio: Studio
    storage: Storage
    people: People | None  # the stored sign-ins, or None if people don't sign in
    directory: Directory
    app_names: AppNames
    owner: str = ""  # the Chat user whose rights the clients have; empty for the service account
    account: Callable[[], str] = lambda: ""  # returns the service account's email, if it is known

    @property
    def uses_sign_in(self) -> bool:
        return self.people is not None

    @property
    def has_rights(self) -> bool:
        """Whether the clients act as a person if people sign in, and as the service account if they don't.

        This is False for work that began before BRIDGE_IDENTITY was changed.
        """
        acts_as_person = bool(self.owner)
        return acts_as_person == self.uses_sign_in

    def learn_app_names(self) -> None:
        self.app_names.learn(self.assistant, self.runtime.now())

    def caller(self, email: str) -> str:
        return email if self.uses_sign_in else self.account()

    def acting_as(self, owner: str) -> "RelayServices":
        if not owner or owner == self.owner:
            return self
        transport = self.people.transport(owner) if self.people else _NoRights()
        return replace(
            self,
            assistant=Assistant(transport),
            studio=Studio(transport, self.runtime),
            storage=Storage(transport),
            owner=owner,
        )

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
    """Build the services that act as the service account.

    When people sign in (`people` is given), the service account may call only Chat and Google Groups.
    `thread_transport` has the credentials for reading threads, if that is turned on.
    """
    studio_transport: Transport = _NoRights() if people else transport
    return RelayServices(
        settings=settings,
        runtime=runtime,
        database=database,
        catalog=catalog,
        chat=Chat(transport),
        reader=Chat(thread_transport or transport),
        assistant=Assistant(studio_transport),
        studio=Studio(studio_transport, runtime),
        storage=Storage(studio_transport),
        people=people,
        directory=Directory(settings, transport, runtime.now),
        app_names=AppNames(settings.app),
    )
