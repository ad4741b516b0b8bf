"""Implements `api.Interaction`, the object through which a handler sees one event from a person.

It gives access to the event's details, opens transactions on the person's behalf, and checks what the person
may do. A turn is one request to the assistant, with its answer. A card is a Chat message that shows one of a
feature's stored records. Background jobs run turns and post cards. This object collects the jobs that its
transactions make due, and web/handler.py then has the `Waker` start them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from bridge.api import AuditLine, Refusal, Reply, Widget, policy
from bridge.base.errors import GoogleError, SignInNeeded
from bridge.base.logs import Log
from bridge.base.settings import Settings
from bridge.base.values import derived_id
from bridge.chat import cards
from bridge.chat.events import Event, EventKind
from bridge.model.people import Origin, Person, key_of_conversation
from bridge.model.requests import stream_anchor, with_stream_anchor
from bridge.model.turns import Request
from bridge.relay.interactions.repeats import RepeatGuard
from bridge.relay.interactions.transaction import EventTransaction
from bridge.relay.services import RelayServices
from bridge.relay.waking.waker import Waker
from bridge.store import people, spaces, stops
from bridge.store.database import SqlTransaction

OPEN_TO_OUTSIDERS = (
    "I don't answer in this space, because people outside your organization can join it. "
    "Ask me in a direct message, or ask whoever runs this Chat app to allow the space."
)
MAX_NAME_CHARACTERS = 80
MAX_QUOTED_CHARACTERS = 1000


class ApproverLookupNeeded(Exception):
    """An interaction with `is_quick` set needs to know whether the person is in a group of approvers.

    The caller looks the groups up at Google, and then handles the event again.
    """


class NotSignedIn(Exception):
    """The person must sign in first. If `files` is set, they must also allow access to Cloud Storage."""

    def __init__(self, *, files: bool) -> None:
        self.files = files


@dataclass(frozen=True)
class RelayInteraction:
    """One event from a person. `api.Interaction` documents the members that have no docstring here."""

    event: Event
    services: RelayServices
    waker: Waker
    time: float  # when the person acted, by Chat's clock
    arrived_at: float  # when we began to handle the event, by our own clock
    repeats: RepeatGuard  # detects a redelivered event or a double click
    # The jobs to start once the event has been handled, each with the time when it is due.
    wakeups: dict[str, float] = field(default_factory=dict)
    # The ids of the turns and cards that the person expects to see.
    awaited: list[str] = field(default_factory=list)
    # The names of the clicked card's inputs that the handler has read.
    inputs_read: set[str] = field(default_factory=set)
    # Set on a first, fast attempt at a question or a request to stop, which skips the slow checks. If one of
    # those checks turns out to be needed, an exception makes web/handler.py start again without this flag.
    is_quick: bool = False
    acts_once: bool = False  # the first transaction that changes something marks the event as handled

    @staticmethod
    def of(event: Event, services: RelayServices, waker: Waker) -> "RelayInteraction":
        """Build the interaction for an event. If people sign in, it calls Google as the event's sender."""
        now = services.runtime.now()
        time = event.time or now
        owner = event.user.name if services.uses_sign_in else ""
        return RelayInteraction(event, services.acting_as(owner), waker, time, now, RepeatGuard(event, time))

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
    def name(self) -> str:
        return cards.clip(self.event.user.display_name or self.event.user.email, MAX_NAME_CHARACTERS)

    @property
    def is_direct(self) -> bool:
        return self.event.space.single_user_bot_dm

    @property
    def words(self) -> str:
        return self.event.writing.plain.strip()

    @property
    def target(self) -> str:
        return self.event.parameters.get("id", "")

    def typed(self, name: str) -> str:
        self.inputs_read.add(name)
        return "".join(self.event.form.get(name, ())).strip()

    @property
    def origin(self) -> Origin:
        event = self.event
        # A streamed answer replies to a message, called its anchor. In a shared space a command is visible
        # only to its sender, so it can't be the anchor: others might not see the answer.
        is_ordinary_message = event.kind in (EventKind.MESSAGE, EventKind.ADDED)
        is_seen_by_all = is_ordinary_message or (event.command and self.is_direct)
        return Origin(
            space=self.space,
            thread="" if event.space.unthreaded else event.thread,
            conversation_key=key_of_conversation(event.conversation, self.services.owner),
            anchor=stream_anchor(event) if is_seen_by_all else "",
            asker=self.user,
            asker_name=self.name,
            asker_email=event.user.email,
        )

    def in_thread(self, thread: str) -> "RelayInteraction":
        return replace(self, event=replace(self.event, thread=thread))

    def quoted(self, text: str) -> Widget:
        return cards.heading(self.name, *cards.lines_of(text, MAX_QUOTED_CHARACTERS))

    # Transactions

    @contextmanager
    def transaction(self, *, repeatable: bool = False, home: str = "") -> Iterator[EventTransaction]:
        """Open a transaction, as `api.Interaction.transaction` describes.

        It normally locks the event's space. Pass `home` to lock another one, as when a click on the copy of a
        card changes the original in another space.
        """
        # Chat's own Stop event names a stream, whose name includes the space.
        home = home or stops.space_of(self.event.stream) or self.space
        with self.services.database.transaction(home) as sql:
            tx = self._event_transaction(sql)
            yield tx
            must_mark_event = self.acts_once and not repeatable and not self.repeats.is_marked
            if must_mark_event and sql.has_changes:
                self.repeats.mark(sql)
            # Remember the person, so that features can later find them by email and message them.
            if self.event.kind is not EventKind.REMOVED and self.services.directory.allows(self.email):
                direct_chat = self.space if self.is_direct else None
                people.note(sql, Person(self.user, self.email, self.name, direct_chat))
            # Take over the jobs that became due, so that they are woken together after the event is handled.
            wakeups = sql.wakeups
            sql.wakeups = {}
            sql.then(lambda: self.wakeups.update(wakeups))
            sql.then(lambda: self.awaited.extend(tx.awaited))

    @contextmanager
    def reading(self) -> Iterator[EventTransaction]:
        with self.services.database.reading() as sql:
            yield self._event_transaction(sql)

    def _event_transaction(self, sql: SqlTransaction) -> EventTransaction:
        # An id for this event, from which the transaction derives the ids of the rows that it creates.
        cause = derived_id(self.event.message, self.user, self.target, self.time)
        return EventTransaction(
            self.services,
            sql,
            self.origin,
            cause,
            event=self.event,
            time=self.time,
            arrived_at=self.arrived_at,
            is_quick=self.is_quick,
        )

    def log_refusal(self, reason: str) -> None:
        """Write a refusal's audit line. It needs no transaction, since a refusal changes nothing."""
        line = AuditLine(action="refusal", event="refused", outcome=reason)
        Log(**line.fields(self.origin.audit_fields, self.settings.app[0])).info(line.event, line.message)

    # Asking the assistant

    def prepared(self, request: Request, *, afresh: bool = False) -> Request:
        for hooks in self.services.catalog.hooks:
            if hooks.prepare:
                request = hooks.prepare(self, request, afresh)
        return request

    def send(self, request: Request, *, afresh: bool = False) -> Reply | None:
        self.require_closed_space()
        self.require_signed_in(files=bool(request.files))
        request = self.prepared(request, afresh=afresh)
        origin = self.origin
        if self.event.command:
            origin, request = with_stream_anchor(stream_anchor(self.event), origin, request)
        with self.transaction(repeatable=True) as tx:
            self.repeats.mark(tx.sql)  # first, so that a redelivery isn't refused for a full queue
            if afresh:
                tx.sessions.switch_to(None)  # so that the message begins a new conversation
            return tx.ask(request, origin)

    # Who may do what

    @property
    def is_approver(self) -> bool:
        if self.is_quick and self.services.directory.unchecked_approver_groups(self.email):
            raise ApproverLookupNeeded
        return self.services.directory.approves(self.email)

    def controls(self, owner: str) -> bool:
        """Return whether the person is an approver or has the user id `owner`."""
        return self.user == owner or self.is_approver

    def require_control(self, owner: str) -> None:
        if not self.controls(owner):
            self.require_approver_groups_checked()
            raise Refusal(policy.NOT_YOURS, "neither its owner nor an approver")

    def require_approver_groups_checked(self) -> None:
        policy.require_certainty(self.services.directory.unchecked_approver_groups(self.email))

    def require_allowed(self) -> None:
        """Refuse unless the person is in BRIDGE_ALLOW. It may call Google."""
        self.services.directory.learn_allowed(self.email)
        policy.require_allowed(self.services, self.email)

    def require_signed_in(self, *, files: bool = False) -> None:
        grants = self.services.people
        if grants is None:
            return
        if not grants.admit(self.user, self.event.user.email, files=files):
            raise NotSignedIn(files=files)
        # Check now that the sign-in still works. If it doesn't, we can still reply with a sign-in prompt, and
        # Chat sends the question again afterwards.
        try:
            grants.access_token(self.user)
        except SignInNeeded:
            raise NotSignedIn(files=files) from None
        except GoogleError:
            return  # any other failure may be temporary, and the turn will fetch a token itself

    def require_closed_space(self) -> None:
        """Refuse in a space that people outside the organization can join, unless it has been allowed.

        BRIDGE_ALLOW limits who can ask questions. This check limits who can read the answers.
        """
        if self.is_direct or self.space in self.settings.external_spaces:
            return
        if self._admits_outsiders():
            reason = "the space is open to outsiders and not in BRIDGE_EXTERNAL_SPACES"
            raise Refusal(OPEN_TO_OUTSIDERS, reason)

    def _admits_outsiders(self) -> bool:
        """Return whether people outside the organization can join the space.

        The answer comes from the event if it says, or else from the database, or else from Chat's API.
        """
        stated = self.event.space.external_user_allowed
        if stated is not None:
            return stated
        with self.services.database.reading() as sql:
            stored = spaces.allows_outsiders(sql, self.space)
        if stored is not None:
            return stored
        try:
            admits = self.services.chat.allows_outsiders(self.space)
        except GoogleError as error:
            if not error.transient:
                raise
            admits = self.services.chat.allows_outsiders(self.space)  # retry once
        with self.transaction(repeatable=True) as tx:
            spaces.note_outsiders(tx.sql, self.space, admits)
        return admits
