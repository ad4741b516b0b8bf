"""A notice's job: look at it when its time comes, and bring its message in Chat up to date."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bridge.base import deadline
from bridge.base.deadline import CALL_SECONDS, LANDING_SECONDS
from bridge.base.errors import GoogleError
from bridge.base.logs import Log
from bridge.base.values import Json
from bridge.chat.quota import Priority
from bridge.relay.feature import Change, Look, Role
from bridge.relay.leased_job import LeasedJob
from bridge.relay.notices.cards import EXPIRED, close_card
from bridge.relay.notices.messages import NOTICE_CARD, remark
from bridge.relay.pacer import Pacer
from bridge.relay.services import Services
from bridge.store import jobs, notices, sessions
from bridge.store.database import Transaction
from bridge.store.jobs import LeaseLost
from bridge.store.notices import Delivery, Notice, State
from bridge.turn.manuscript import digest

LOOK_SECONDS = 40  # less than it takes a worker to count as stalled

UNSHOWABLE = "Chat refused to show a card from the assistant, so it can't be answered here. Reference: {}"
UNSAYABLE = "Chat refused to show a message that belongs here. Reference: {}"
NOT_MIRRORED = "Chat refused to deliver that card to one of the people that I sent it to."
CRASHED = "Something went wrong in this Chat app, so I can't go on with this. Ask again. Reference: {}"


class NoticeJob:
    def __init__(self, leased: LeasedJob) -> None:
        services = leased.services
        self._services, self._runtime, self._leased = services, services.runtime, leased
        self._id = leased.lease.job
        self._pacer = Pacer(leased)
        self._wrote = False
        self._expanded: tuple[Json, Json] = {}, {}
        self._answers_cards: list[Json] | None = None

    def greet(self) -> bool:
        """Within a webhook, whose time is too short for a look. Returns whether nothing is left to see."""
        return self.run(looking=False)

    def run(self, *, looking: bool = True) -> bool:
        while not self._leased.leaving and (notice := self._leased.transact(self._next)):
            role, message = self._services.role_of(notice), self._change(notice)
            # Background work is announced before its first poll. A card that has expired is never offered.
            announces = role is Role.BACKGROUND or (role is Role.NOTE and not looking)
            if self._must_look(notice) and not (message and announces):
                if not looking:
                    self._leased.until = 0
                    return self._wrote
                self._look(notice)
            elif message:
                self._write(notice, message)
        return True

    def give_up(self, tx: Transaction) -> None:
        """Only a sentence is left to show, which even a notice that crashed its job can."""
        notice = notices.find(tx, self._id)
        if notice and self._services.role_of(notice) not in (None, Role.EXTRA):
            bare = replace(notice, content=None, quote="", reply="")
            close_card(tx, bare, CRASHED.format(notice.turn))
        elif notice:
            notices.drop(tx, notice.id)
        jobs.release(tx, self._leased.lease, due_at=tx.now)

    def _must_look(self, notice: Notice) -> bool:
        return notice.state is State.OPEN and (notice.look_at or math.inf) <= self._runtime.now()

    def _look(self, notice: Notice) -> None:
        step: tuple[Look, Notice] | None = self._services.kinds[notice.kind].when_due or _expire, notice
        while step:
            look, notice = step
            with deadline.within(LOOK_SECONDS, self._runtime.now):
                change = look(self._services, notice)
            step = self._leased.transact(partial(self._apply, change=change, looked_at=notice, tried=[]))

    def _apply(
        self, tx: Transaction, change: Change, looked_at: Notice, tried: list[Notice]
    ) -> tuple[Look, Notice] | None:
        stored = notices.find(tx, self._id)
        if not stored or stored.state is not State.OPEN or stored.look_at != looked_at.look_at:
            return None  # something came first
        if tried and tried[0] != stored:
            return None  # a commit that seemed to fail may have made the change
        tried.append(stored)
        further = change(tx, stored)
        return (further, notices.find(tx, self._id) or stored) if further else None

    def _change(self, notice: Notice) -> Json | None:
        """The message to write, if Chat may be showing another."""
        if notice.delivery in (Delivery.WAITING, Delivery.OVER):
            return None
        kind = self._services.kinds.get(notice.kind)
        whole = kind.message if kind and notice.delivery is not Delivery.REFUSED else None
        message = whole(self._services, notice) if whole else remark(notice, notice.outcome)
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
        if notice and not times and notice.state is State.CLOSED:
            # What stays behind answers a late click, or keeps background work from being followed twice.
            if notice.shown and sessions.find(tx, notice.session):
                notices.save(tx, notice.wiped())
            else:
                notices.drop(tx, notice.id)
        jobs.release(tx, self._leased.lease, due_at=min(times, default=None))
        if self._wrote or not times:
            tx.then(lambda: Log(notice=self._id).info("notice_shown", "A notice is up to date."))
        return None

    def _write(self, notice: Notice, message: Json) -> None:
        pacer, body = self._pacer, self._in_full(notice, message)
        pacer.space = notice.shown_in or notice.origin.space
        if later := self._leased.transact(partial(self._begin, notice=notice), space=pacer.space):
            self._leased.wait(later - self._runtime.now())
            return
        began, error = self._runtime.now(), None
        try:
            with deadline.within(CALL_SECONDS, self._runtime.now):  # the slot is ours for no longer
                self._call(notice, body)
        except GoogleError as failure:
            error = failure
            log = Log(turn=notice.turn, notice=notice.id)
            log.warning("write_failed", "A write to Chat failed.", **error.for_log())
        pacer.note(error)
        self._wrote = True

        def end(tx: Transaction) -> bool:
            if not pacer.release(tx):
                return False
            if stored := notices.find(tx, self._id):
                stored = _after_write(notice, stored, digest(repr(message)), error, began)
                notices.save(tx, stored)
                if error and (pacer.exhausted or not error.passing) and error.code != 409:
                    self._refused(tx, notice, stored, error)
            return True

        if not self._leased.persist(end, space=pacer.space):
            raise LeaseLost

    def _in_full(self, notice: Notice, message: Json) -> Json:
        kind = self._services.kinds.get(notice.kind)
        if not (kind and kind.in_full) or notice.delivery is Delivery.REFUSED:
            return message
        if self._expanded[0] != message:  # it is kept while waiting for the slot
            with deadline.within(2 * CALL_SECONDS, self._runtime.now):
                self._expanded = message, kind.in_full(self._services, notice)
        return self._expanded[1]

    def _begin(self, tx: Transaction, notice: Notice) -> float:
        asks = self._services.role_of(notice) in (Role.CARD, Role.NOTE)
        later = self._pacer.take(self._pacer.slot(tx), Priority.URGENT if asks else Priority.PROGRESS)
        if not later and (stored := notices.find(tx, self._id)):
            if notice.delivery is Delivery.POSTED:
                stored = replace(stored, shown="?", unsure_until=tx.now + LANDING_SECONDS)
            elif notice.delivery is Delivery.DUE:
                stored = replace(stored, delivery=Delivery.ATTEMPTED)
            notices.save(tx, stored)
        return later

    def _call(self, notice: Notice, message: Json) -> None:
        chat, space, message_id = self._services.chat, self._pacer.space, f"client-{notice.id}"
        if write := self._own_write(notice):
            write(self._services, notice)
        elif notice.on:
            if self._answers_cards is None:  # we don't store them, and an edit replaces them all
                self._answers_cards = [c for c in chat.cards_of(notice.on) if c.get("cardId") != NOTICE_CARD]
            chat.set_cards(notice.on, self._answers_cards + message["cardsV2"])
        elif notice.delivery is Delivery.POSTED:
            chat.edit_message(f"{space}/messages/{message_id}", message)
        else:
            chat.create_message(space, message_id, notice.origin.thread, message)

    def _own_write(self, notice: Notice) -> Callable[[Services, Notice], None] | None:
        return self._services.kinds[notice.kind].write if notice.content else None

    def _refused(self, tx: Transaction, before: Notice, stored: Notice, error: GoogleError) -> None:
        role, posting = self._services.role_of(stored), before.delivery is not Delivery.POSTED
        if stored.mirror_of:
            notices.save(tx, replace(stored, delivery=Delivery.OVER))
            if posting:
                notices.tell(tx, stored, NOT_MIRRORED)
        elif error.code == 404 and posting and stored.origin.thread and not self._own_write(stored):
            notices.save(tx, replace(stored, origin=replace(stored.origin, thread="")))
        elif role is Role.CARD and stored.state is State.OPEN:
            # Nobody can answer it, so it must not hold messages back.
            sayable = error.code == 400 and posting
            stored = replace(stored, delivery=Delivery.REFUSED if sayable else Delivery.OVER)
            close_card(tx, stored, UNSHOWABLE.format(stored.turn))
        elif role is Role.NOTE and error.code == 400 and posting and stored.delivery is not Delivery.REFUSED:
            refused = replace(stored, delivery=Delivery.REFUSED)
            notices.save(tx, replace(refused, outcome=stored.outcome or UNSAYABLE.format(stored.turn)))
        elif stored.on and (role is not Role.EXTRA or error.code == 403):
            # It gets a message of its own. Chat may never let us read or patch an answer.
            notices.save(tx, stored.placed(""))
        else:
            notices.save(tx, replace(stored, delivery=Delivery.OVER))


def _expire(services: Services, card: Notice) -> Change:
    return partial(close_card, outcome=EXPIRED)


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
    shown = "?" if error or before.delivery is Delivery.ATTEMPTED else wrote
    return replace(stored, delivery=Delivery.POSTED, shown=shown)
