"""A notice's job: look at it when its time comes, and bring its message in Chat up to date."""

from dataclasses import replace
from functools import partial

from bridge.base import deadline
from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.base.transport import CALL_SECONDS, Json
from bridge.chat.quota import Priority
from bridge.notice.messages import NOTICE_CARD, Desk, message_for
from bridge.notice.model import Approval, Delivery, Form, Held, Notice, Operation, State, Suggestions, Title
from bridge.relay.canceller import LATE_CALL_SECONDS
from bridge.relay.lifecycle import close_card
from bridge.relay.looks import look
from bridge.relay.pacer import Pacer
from bridge.relay.tenure import Tenure
from bridge.store import jobs, notices, sessions
from bridge.store.database import Transaction
from bridge.store.jobs import LeaseLost
from bridge.turn.manuscript import digest

UNSHOWABLE = "Chat refused to show a card from the assistant, so it can't be answered here. Reference: {}"
CRASHED = "Something went wrong in this Chat app, so I can't go on with this. Ask again. Reference: {}"


class Tender:
    def __init__(self, tenure: Tenure) -> None:
        services = tenure.services
        self._services, self._runtime, self._tenure = services, services.runtime, tenure
        self._id = tenure.lease.job
        self._desk = Desk(services.settings.url, services.approvable, services.app_names.of)
        self._pacer = Pacer(tenure)
        self._wrote = False
        self._answers_cards: list[Json] | None = None

    def run(self) -> None:
        while not self._tenure.leaving and (notice := self._tenure.transact(self._next)):
            if isinstance(notice.content, Approval):
                self._services.learn_app_names()
            message = self._change(notice)
            # An operation is announced before its first poll. A card that has expired is never offered.
            if self._must_look(notice) and not (message and isinstance(notice.content, Operation)):
                self._tenure.transact(look(self._services, notice))
            elif message:
                self._write(notice, message)

    def give_up(self, tx: Transaction) -> None:
        """Only a sentence is left to show, which even a notice that crashed its job can."""
        notice = notices.find(tx, self._id)
        if notice and notice.content and not isinstance(notice.content, Suggestions | Title):
            bare = replace(notice, content=None, quote="", reply="")
            close_card(tx, bare, CRASHED.format(notice.turn))
        elif notice:
            notices.drop(tx, notice.id)
        jobs.release(tx, self._tenure.lease, due_at=tx.now)

    def _must_look(self, notice: Notice) -> bool:
        return (
            notice.state is State.OPEN
            and notice.look_at is not None
            and notice.look_at <= self._runtime.now()
        )

    def _change(self, notice: Notice) -> Json | None:
        """The message to write, if Chat may be showing another."""
        if notice.delivery in (Delivery.WAITING, Delivery.OVER):
            return None
        message = (
            {"title": notice.content.text}
            if isinstance(notice.content, Title)
            else message_for(notice, self._desk)
        )
        doubtful = 0 < notice.unsure_until <= self._runtime.now()
        return message if message and (doubtful or digest(repr(message)) != notice.shown) else None

    def _next(self, tx: Transaction) -> Notice | None:
        """The notice if there is something to do now. Otherwise the job rests until there is."""
        notice = notices.find(tx, self._id)
        if notice and (self._must_look(notice) or self._change(notice)):
            return notice
        times = []
        if notice and notice.state is State.OPEN and notice.look_at:
            times.append(notice.look_at)
        if notice and notice.delivery is Delivery.POSTED and notice.unsure_until:
            times.append(notice.unsure_until)
        if notice and not times and (notice.state is State.CLOSED or isinstance(notice.content, Title)):
            # What stays behind answers a late click, or keeps an operation from being followed twice.
            if notice.shown and sessions.find(tx, notice.session):
                notices.save(tx, notice.wiped())
            else:
                notices.drop(tx, notice.id)
        jobs.release(tx, self._tenure.lease, due_at=min(times, default=None))
        if self._wrote or not times:
            tx.then(lambda: Log(notice=self._id).info("notice_shown", "A notice is up to date."))
        return None

    def _write(self, notice: Notice, message: Json) -> None:
        pacer = self._pacer
        if later := self._tenure.transact(partial(self._begin, notice=notice)):
            self._tenure.wait(later - self._runtime.now())
            return
        began, error = self._runtime.now(), None
        try:
            with deadline.within(CALL_SECONDS, self._runtime.now):  # the slot is ours for no longer
                self._call(notice, message)
        except GoogleError as failure:
            error = failure
            Log(turn=notice.turn, notice=notice.id).warning(
                "write_failed", "A write to Chat failed.", **error.for_log()
            )
        pacer.note(error)
        self._wrote = True

        def end(tx: Transaction) -> bool:
            if not pacer.release(tx):
                return False
            if stored := notices.find(tx, self._id):
                stored = _after_write(notice, stored, digest(repr(message)), error, began)
                notices.save(tx, stored)
                if error and (pacer.exhausted or not error.passing) and error.code != 409:
                    _refused(tx, notice, stored, error)
            return True

        if not self._tenure.persist(end):
            raise LeaseLost

    def _begin(self, tx: Transaction, notice: Notice) -> float:
        asks = isinstance(notice.content, Approval | Form | Held)
        later = self._pacer.take(self._pacer.slot(tx), Priority.URGENT if asks else Priority.PROGRESS)
        if not later and (stored := notices.find(tx, self._id)):
            if notice.delivery is Delivery.POSTED:
                stored = replace(stored, shown="?", unsure_until=tx.now + CALL_SECONDS + LATE_CALL_SECONDS)
            elif notice.delivery is Delivery.DUE:
                stored = replace(stored, delivery=Delivery.ATTEMPTED)
            notices.save(tx, stored)
        return later

    def _call(self, notice: Notice, message: Json) -> None:
        chat, origin, message_id = self._services.chat, notice.origin, f"client-{notice.id}"
        if isinstance(notice.content, Title):
            chat.name_thread(origin.thread, message["title"])
        elif notice.on:
            if self._answers_cards is None:  # we don't store them, and an edit replaces them all
                self._answers_cards = [c for c in chat.cards_of(notice.on) if c.get("cardId") != NOTICE_CARD]
            chat.set_cards(notice.on, self._answers_cards + message["cardsV2"])
        elif notice.delivery is Delivery.POSTED:
            chat.edit_message(f"{origin.space}/messages/{message_id}", message)
        else:
            chat.create_message(origin.space, message_id, origin.thread, message)


def _after_write(
    before: Notice, stored: Notice, wrote: str, error: GoogleError | None, began: float
) -> Notice:
    if before.delivery is Delivery.POSTED:
        if error and error.in_flight:
            return stored
        # An edit made after the last doubtful one's time is up settles the matter.
        doubt = before.unsure_until if error or before.unsure_until > began else 0
        return replace(stored, shown="?" if error else wrote, unsure_until=doubt)
    if error and error.code != 409:
        return stored
    # Chat ignores the body of a repeated create, so an edit has to follow it.
    return replace(
        stored,
        delivery=Delivery.POSTED,
        shown="?" if error or before.delivery is Delivery.ATTEMPTED else wrote,
    )


def _refused(tx: Transaction, before: Notice, stored: Notice, error: GoogleError) -> None:
    is_title = isinstance(stored.content, Title)
    if error.code == 404 and before.delivery is not Delivery.POSTED and stored.origin.thread and not is_title:
        notices.save(tx, replace(stored, origin=replace(stored.origin, thread="")))
    elif isinstance(stored.content, Approval | Form) and stored.state is State.OPEN:
        # Nobody can answer it, so it must not hold messages back.
        sayable = error.code == 400 and before.delivery is not Delivery.POSTED
        stored = replace(stored, delivery=Delivery.REFUSED if sayable else Delivery.OVER)
        close_card(tx, stored, UNSHOWABLE.format(stored.turn))
    elif stored.on and not isinstance(stored.content, Suggestions):  # it gets a message of its own
        notices.save(tx, stored.placed(""))
    else:
        notices.save(tx, replace(stored, delivery=Delivery.OVER))
