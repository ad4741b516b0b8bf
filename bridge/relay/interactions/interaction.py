"""One event from a person, and who may do what."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bridge.assistant.names import app_of
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.settings import Settings
from bridge.base.values import Json, derived_id
from bridge.chat import cards, replies
from bridge.chat.events import Event, EventKind
from bridge.relay.feature import Role
from bridge.relay.services import Services
from bridge.relay.waking.waker import Waker
from bridge.store import audit, intake, notices, people, sessions, spaces, stops
from bridge.store.database import Transaction
from bridge.store.notices import Notice
from bridge.store.people import Person
from bridge.store.turns import Origin

NOT_ALLOWED = "You aren't on the list of people who may use this app. Whoever runs it can add you."
GROUP_UNREAD = (
    "I couldn't check whether you are in a group that may do this, so I have to refuse. Try again shortly. "
    "If it lasts, whoever runs this app can find the cause with chat-bridge doctor."
)
NOT_YOURS = "Only the person who asked, or an approver, can do that."
NO_APPROVERS = "That needs an approver, and there are none. Whoever runs this app can name some."
OPEN_TO_OUTSIDERS = (
    "I don't answer in this space, because people outside your organization can join it. "
    "Ask me in a direct message, or ask whoever runs this app to allow the space."
)


class Refusal(Exception):
    """Undoes the transaction, and is told privately to the person. `reason` is for the log."""

    def __init__(self, phrase: str, reason: str, *widgets: Json) -> None:
        self.phrase, self.reason, self.widgets = phrase, reason, widgets


class ApproverLookupNeeded(Exception):
    """A quick attempt needs the approvers' groups after all. The dispatcher asks, and tries again."""


def require_certainty(unread_groups: list[str]) -> None:
    """Refuse with "I couldn't check" if there are any, so that a failed lookup is never told as a "no"."""
    if unread_groups:
        raise Refusal(GROUP_UNREAD, "a group couldn't be read", cards.paragraph(*unread_groups))


def require_allowed(services: Services, email: str) -> None:
    if not services.directory.allows(email):
        require_certainty(services.directory.doubts(email))
        raise Refusal(NOT_ALLOWED, "the sender is not in BRIDGE_ALLOW, or has no email")


def require_approver(services: Services, email: str) -> None:
    if not (approvers := services.settings.approvers):
        raise Refusal(NO_APPROVERS, "BRIDGE_APPROVERS is not set")
    if not services.directory.approves(email):
        require_certainty(services.directory.approver_doubts(email))
        who = cards.paragraph(cards.clip(", ".join(sorted(approvers.entries)), 2000))
        raise Refusal("Only an approver can do that. The approvers are:", "not in BRIDGE_APPROVERS", who)


class NotSignedIn(Exception):
    def __init__(self, *, files: bool) -> None:
        self.files = files


@dataclass(frozen=True)
class Interaction:
    event: Event
    services: Services
    waker: Waker
    wakeups: dict[str, float] = field(default_factory=dict)  # woken once the event has been handled
    queued: list[str] = field(default_factory=list)  # turns and notices that the person awaits
    # A question or a Stop is first tried without the checks that could make it wait. See web/handler.py.
    is_quick: bool = False

    @property
    def settings(self) -> Settings:
        return self.services.settings

    @property
    def space(self) -> str:
        return self.event.space.name

    @property
    def user(self) -> str:
        return self.event.user.name

    @property
    def email(self) -> str:
        return self.event.user.email.lower()

    @property
    def is_direct(self) -> bool:
        return self.event.space.single_user_bot_dm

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
        seen_by_all = event.kind in (EventKind.MESSAGE, EventKind.ADDED) or (event.command and self.is_direct)
        thread = "" if space.unthreaded else event.thread
        anchor = self.stream_anchor if seen_by_all else ""
        return Origin(space.name, thread, self.place, anchor, event.user.name, self.name, event.user.email)

    @property
    def stream_anchor(self) -> str:
        """The event's message, if it is in a space where a stream could reply to it."""
        event = self.event
        usable = not event.space.unthreaded and event.message.startswith(f"{self.space}/")
        return event.message if usable else ""

    @property
    def is_approver(self) -> bool:
        if self.is_quick and self.services.directory.approver_doubts(self.email):
            raise ApproverLookupNeeded
        return self.services.directory.approves(self.email)

    @property
    def owner(self) -> str:
        """Whose rights this person's requests use: their own, or the service account's."""
        return self.user if self.services.people else ""

    @property
    def place(self) -> str:
        """When people sign in, each has a conversation of their own in a shared thread."""
        return f"{self.event.conversation} {self.owner}".strip()

    @property
    def acting(self) -> Services:
        return self.services.acting_as(self.owner)

    def default_app(self, tx: Transaction) -> str:
        return spaces.app_for(tx, self.space, self.settings.app)

    def app_here(self, tx: Transaction) -> str:
        """This conversation's, or else the one that it would get."""
        session = sessions.at(tx, self.place)
        app = app_of(session.name) if session else ""
        return app if app in self.settings.app else self.default_app(tx)

    def background_work(self, tx: Transaction) -> list[Notice]:
        here = notices.open_in(tx, self.space)
        return [notice for notice in here if self.services.role_of(notice) is Role.BACKGROUND]

    @contextmanager
    def transaction(self, space: str = "") -> Iterator[Transaction]:
        space = space or stops.space_of(self.event.stream) or self.space
        with self.services.database.transaction(space) as tx:
            yield tx
            if self.event.kind is not EventKind.REMOVED and self.services.directory.allows(self.email):
                people.note(
                    tx, Person(self.user, self.email, self.name, self.space if self.is_direct else None)
                )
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
        who = {"user": self.user, "email": self.event.user.email, "space": self.space}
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

    def quoted(self, message: str) -> Json:
        return cards.heading(self.name, *cards.lines_of(message, 1000))

    def button(self, label: str, action: str, target: str) -> Json:
        return cards.action_button(label, self.settings.url, action, target)

    def once(self, tx: Transaction) -> None:
        """Events have no id: a message has its name, and anything else its sender and time."""
        event = self.event
        click = f"{event.message} {self.user} {self.time} {self.target}"
        intake.take_once(tx, click if event.text is None else event.message)

    def require_allowed(self) -> None:
        self.services.directory.learn_allowed(self.email)
        require_allowed(self.services, self.email)

    def controls(self, owner: str) -> bool:
        return self.user == owner or self.is_approver

    def require_control(self, owner: str) -> None:
        if not self.controls(owner):
            self.require_approvers_read()
            raise Refusal(NOT_YOURS, "neither its owner nor an approver")

    def require_approvers_read(self) -> None:
        """Call this before telling someone that they aren't an approver."""
        require_certainty(self.services.directory.approver_doubts(self.email))

    def require_signed_in(self, *, files: bool = False) -> None:
        if grants := self.services.people:
            if not grants.admit(self.owner, self.event.user.email, files=files):
                raise NotSignedIn(files=files)
            # Finding out now that the grant has ended lets Chat hold the question for us.
            try:
                grants.access_token(self.owner)
            except SignInNeeded:
                raise NotSignedIn(files=files) from None
            except GoogleError:
                return  # the turn tries again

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
            raise Refusal(OPEN_TO_OUTSIDERS, reason)
