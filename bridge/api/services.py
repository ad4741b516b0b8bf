"""The settings and the clients of Google's services that a feature works with."""

from typing import Protocol

from bridge.assistant.app_names import AppNames
from bridge.assistant.client import Assistant
from bridge.assistant.files import Storage
from bridge.base.runtime import Runtime
from bridge.base.settings import Settings
from bridge.chat.cards import ButtonWidget, Widget
from bridge.chat.client import Chat
from bridge.studio.client import Studio


class Membership(Protocol):
    """Tells who is in BRIDGE_ALLOW and BRIDGE_APPROVERS, including through Google Groups.

    The `learn` methods ask Google and cache the answers. The other methods read only that cache.
    """

    def learn(self, email: str) -> None:
        """Ask Google about the person's groups. Call it before a transaction, never inside one."""

    def learn_allowed(self, email: str) -> None:
        """Look the person up in the groups of BRIDGE_ALLOW only. This may call Google."""

    def allows(self, email: str) -> bool:
        """Whether the person is known to be allowed to use the Chat app."""

    def approves(self, email: str) -> bool:
        """Whether the person is known to be an approver."""

    def unchecked_allow_groups(self, email: str) -> list[str]:
        """Return the groups that might allow the person, and that couldn't be read."""

    def unchecked_approver_groups(self, email: str) -> list[str]:
        """Return the groups that might make the person an approver, and that couldn't be read."""

    def is_unsure(self, email: str) -> bool:
        """Whether a failed lookup of a group leaves it unknown if the person may approve."""


class Services(Protocol):
    """The settings and Google's clients, which act as the service account or as one signed-in person.

    Never call a client inside a transaction. The transaction holds its Chat space's lock, so all other work
    in that space would wait for the call.
    """

    @property
    def settings(self) -> Settings:
        """The bridge's settings."""

    @property
    def runtime(self) -> Runtime:
        """The clock. Use `runtime.now()` and not `time.time()`, so that tests and replays control it."""

    @property
    def chat(self) -> Chat:
        """The client for Google Chat."""

    @property
    def reader(self) -> Chat:
        """A client of Chat with the scope that it takes to read a thread's messages."""

    @property
    def assistant(self) -> Assistant:
        """The client for the AI assistant."""

    @property
    def studio(self) -> Studio:
        """The client for the apps and other resources in CX Agent Studio."""

    @property
    def storage(self) -> Storage:
        """The client for Cloud Storage, which holds the files that people send to the assistant."""

    @property
    def directory(self) -> Membership:
        """Says who may use the Chat app, and who is an approver."""

    @property
    def app_names(self) -> AppNames:
        """The display names of the CX Agent Studio apps."""

    @property
    def uses_sign_in(self) -> bool:
        """Whether each person signs in, so that the assistant acts with their own rights."""

    def caller(self, email: str) -> str:
        """Return the email of the account that calls Google on behalf of the person with `email`.

        With sign-in, that is the person's own email. Otherwise it is the service account's, or "" if that is
        unknown.
        """

    def acting_as(self, owner: str) -> "Services":
        """Return services with the credentials of the user whose id is `owner`, or self if that is ""."""

    def learn_app_names(self) -> None:
        """Bring `app_names` up to date. It may call Google, and never fails."""

    def button(self, label: str, action: str, target: str = "") -> ButtonWidget:
        """Return a button that runs the handler of `action`. `target` is usually a record's id."""

    def buttons(self, target: str = "", /, **labels: str) -> Widget:
        """Return a row of buttons with one target. Each keyword is an action, and its value the label."""
