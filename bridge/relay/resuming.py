"""Taking up what was waiting for a person to sign in. A request that had been sent is not sent again."""

from dataclasses import replace
from functools import partial

from bridge.base.logs import Log
from bridge.notice.model import Operation, State, derived_id
from bridge.relay.tenure import Tenure
from bridge.store import grants, jobs, notices, sessions, turns
from bridge.store.database import Transaction
from bridge.store.turns import Kind, Request, Turn
from bridge.turn.endings import Ending

JOB = "sign-in:"  # followed by the person
WITHOUT_CARDS = (
    "This comes from the assistant's history, without its cards. "
    "If you asked for a change and got no card to approve, ask for it again."
)


def after_sign_in(tx: Transaction, person: str, space: str, *, asked_again: str) -> None:
    """With the locks of both. Chat will deliver `asked_again` itself. A job visits their other spaces."""
    resume_in(tx, person, space, asked_again=asked_again)
    if set(sessions.with_work_left(tx, person).values()) - {space}:
        jobs.schedule(tx, JOB + person)


class SignInJob:
    def __init__(self, tenure: Tenure) -> None:
        self._tenure, self._person = tenure, tenure.home

    def run(self) -> None:
        tenure = self._tenure
        while not tenure.leaving:
            grant, spaces = tenure.transact(self._survey)
            for space in sorted(spaces):
                tenure.transact(partial(resume_in, person=self._person, space=space), space=space)
            if tenure.transact(partial(self._rest, since=grant)):
                return

    def give_up(self, tx: Transaction) -> None:
        """Each waiting answer still has its Sign in button."""
        jobs.release(tx, self._tenure.lease, due_at=None)

    def _survey(self, tx: Transaction) -> tuple[grants.Grant | None, set[str]]:
        return grants.find(tx, self._person), set(sessions.with_work_left(tx, self._person).values())

    def _rest(self, tx: Transaction, since: grants.Grant | None) -> bool:
        if unchanged := grants.find(tx, self._person) == since:  # otherwise they have signed in once more
            jobs.release(tx, self._tenure.lease, due_at=None)
        return unchanged


def resume_in(tx: Transaction, person: str, space: str, *, asked_again: str = "") -> None:
    if (grant := grants.find(tx, person)) is None:
        return
    for session in [name for name, home in sessions.with_work_left(tx, person).items() if home == space]:
        for turn in turns.awaiting(tx, session, Ending.SIGNED_OUT):
            request = turn.request or Request()
            if request.uses_storage and not turn.sent and not grant.files:
                continue  # its own button asks for the wider scope
            turns.spend_repeat(tx, turn)
            if request.digest(turn.origin.place) == asked_again:
                continue
            again = Turn(
                derived_id(turn.id), session, turn.kind, turn.origin, request, 0, baseline=turn.baseline
            )
            if turn.sent:
                again = replace(again, kind=Kind.RECALL, request=Request(asides=(WITHOUT_CARDS,)))
            turns.add(tx, again)
            jobs.schedule(tx, session)
            tx.then(partial(Log(turn=again.id).info, "turn_stored", "Its person has signed in again."))
        for notice in notices.live(tx, session):
            if isinstance(notice.content, Operation) and notice.state is State.OPEN:
                notices.change(tx, replace(notice, look_at=tx.now))
