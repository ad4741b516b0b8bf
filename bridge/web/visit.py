"""One event from a person, and who may do what."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bridge.assistant.client import Assistant, app_of
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.settings import Settings
from bridge.base.transport import Json
from bridge.chat import cards, replies
from bridge.chat.events import Event, Kind
from bridge.notice.model import Origin, derived_id
from bridge.relay.services import Services
from bridge.relay.waker import Waker
from bridge.store import audit, intake, spaces, stops
from bridge.store.database import Transaction
from bridge.web import phrases


class Refusal(Exception):
    """Undoes the transaction, and is told privately to the person. `reason` is for the log."""

    def __init__(self, phrase: str, reason: str, *widgets: Json) -> None:
        self.phrase, self.reason, self.widgets = phrase, reason, widgets


class NotSignedIn(Exception):
    def __init__(self, *, files: bool) -> None:
        self.files = files


@dataclass(frozen=True)
class Visit:
    event: Event
    services: Services
    waker: Waker
    wakeups: dict[str, float] = field(default_factory=dict)  # woken once the event has been handled
    queued: list[str] = field(default_factory=list)  # turns

    @property
    def settings(self) -> Settings:
        return self.services.settings

    @property
    def log(self) -> Log:
        return Log(user=self.event.user.name, email=self.event.user.email, space=self.event.space.name)

    @property
    def time(self) -> float:
        return self.event.time or self.services.runtime.now()

    @property
    def name(self) -> str:
        return cards.clip(self.event.user.display_name or self.event.user.email, 80)

    @property
    def target(self) -> str:
        """The id on the button that was clicked."""
        return self.event.parameters.get("id", "")

    @property
    def origin(self) -> Origin:
        event, space = self.event, self.event.space
        # In a shared space only its sender sees a command, and others might not see a reply to it.
        seen_by_all = event.kind in (Kind.MESSAGE, Kind.ADDED) or (event.command and space.single_user_bot_dm)
        anchored = seen_by_all and not space.unthreaded and event.message.startswith(f"{space.name}/")
        thread = "" if space.unthreaded else event.thread
        anchor = event.message if anchored else ""
        return Origin(space.name, thread, self.place, anchor, event.user.name, self.name, event.user.email)

    @property
    def is_approver(self) -> bool:
        return self.event.user.email in self.settings.approvers

    @property
    def owner(self) -> str:
        """Whose rights this person's requests use: their own, or the service account's."""
        return self.event.user.name if self.services.people else ""

    @property
    def place(self) -> str:
        """When people sign in, each has a conversation of their own in a shared thread."""
        return f"{self.event.conversation} {self.owner}".strip()

    @property
    def assistant(self) -> Assistant:
        return self.services.acting_as(self.owner).assistant

    def name_of(self, app: str) -> str:
        return self.services.app_names.of(app)

    def learn_app_names(self) -> None:
        self.services.acting_as(self.owner).learn_app_names()

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        space = stops.space_of(self.event.stream) or self.event.space.name
        with self.services.database.transaction(space) as tx:
            yield tx
            wakeups, tx.wakeups = tx.wakeups, {}
            tx.then(lambda: self.wakeups.update(wakeups))

    def audit(
        self,
        tx: Transaction | None,
        action: str,
        event: str,
        *,
        outcome: str,
        session: str = "",
        unconfirmed: bool = False,
        **details: object,
    ) -> None:
        """`tx` makes the change that the line tells of. An unconfirmed line waits for its successor."""
        who = {"user": self.event.user.name, "email": self.event.user.email, "space": self.event.space.name}
        app = app_of(session) or self.settings.app[0]
        line = {"audit": action, **who, "app": app, "outcome": outcome, **details}
        message = f"{action.capitalize()}: {outcome}."
        if tx is None:
            Log(**line).info(event, message)
        else:
            audit_id = derived_id(event, who, self.event.message, self.event.time, session, details)
            (audit.foresee if unconfirmed else audit.record)(tx, audit_id, event, message, line)

    def typed(self, name: str) -> str:
        """What the person wrote in one of the clicked card's boxes."""
        return "".join(self.event.form.get(name, ())).strip()

    def private(self, text: str, *widgets: Json) -> Json:
        return replies.private(self.event, text, *widgets)

    def public(self, text: str, *widgets: Json) -> Json:
        return replies.public(self.event, text, *widgets)

    def button(self, label: str, action: str, target: str) -> Json:
        return cards.action_button(label, self.settings.url, action, target)

    def once(self, tx: Transaction) -> None:
        """Events have no id: a message has its name, and anything else its sender and time."""
        event = self.event
        key = (
            event.message
            if event.text is not None
            else f"{event.message} {event.user.name} {self.time} {self.target}"
        )
        intake.take_once(tx, key)

    def require_allowed(self) -> None:
        if self.event.user.email not in self.settings.allow:
            raise Refusal(phrases.NOT_ALLOWED, "the sender is not in BRIDGE_ALLOW, or has no email")

    def controls(self, owner: str) -> bool:
        return self.event.user.name == owner or self.is_approver

    def require_control(self, owner: str) -> None:
        if not self.controls(owner):
            raise Refusal(phrases.NOT_YOURS, "neither its owner nor an approver")

    def require_signed_in(self, *, files: bool = False) -> None:
        if people := self.services.people:
            if not people.admit(self.owner, self.event.user.email, files=files):
                raise NotSignedIn(files=files)
            # Finding out now that the grant has ended lets Chat hold the question for us.
            try:
                people.access_token(self.owner)
            except SignInNeeded:
                raise NotSignedIn(files=files) from None
            except GoogleError:
                return  # the turn tries again

    def require_approver(self) -> None:
        if not self.settings.approvers:
            raise Refusal(phrases.NO_APPROVERS, "BRIDGE_APPROVERS is not set")
        if not self.is_approver:
            who = cards.paragraph(cards.clip(", ".join(sorted(self.settings.approvers.entries)), 2000))
            raise Refusal(phrases.NOT_AN_APPROVER, "not in BRIDGE_APPROVERS", who)

    def require_closed_space(self) -> None:
        """BRIDGE_ALLOW limits who asks. This limits who reads."""
        space = self.event.space
        if space.single_user_bot_dm or space.name in self.settings.external_spaces:
            return
        outsiders = space.external_user_allowed
        if outsiders is None:
            with self.services.database.reading() as tx:
                outsiders = spaces.allows_outsiders(tx, space.name)
        if outsiders is None:
            try:
                outsiders = self.services.chat.allows_outsiders(space.name)
            except GoogleError as error:
                if not error.passing:
                    raise
                outsiders = self.services.chat.allows_outsiders(space.name)
            with self.transaction() as tx:
                spaces.note_outsiders(tx, space.name, outsiders)
        if outsiders:
            reason = "the space is open to outsiders and not in BRIDGE_EXTERNAL_SPACES"
            raise Refusal(phrases.OPEN_TO_OUTSIDERS, reason)
