"""Resumes the work that was waiting for a person to sign in. A request that was sent is not sent again."""

from dataclasses import replace
from functools import partial

from bridge.api import Role
from bridge.base.logs import Log
from bridge.base.values import derived_id
from bridge.model.turns import Request, TurnKind
from bridge.relay.leased_job import LeasedJob
from bridge.relay.services import RelayServices
from bridge.store import grants, jobs, records, sessions, turns
from bridge.store.database import SqlTransaction
from bridge.turn.endings import Ending

JOB = "sign-in:"  # followed by the person
WITHOUT_CARDS = (
    "This comes from the assistant's history, without its cards. "
    "If you asked for a change and got no card to approve, ask for it again."
)


def after_sign_in(
    services: RelayServices, tx: SqlTransaction, person: str, space: str, *, asked_again: str
) -> None:
    """Resume a person's work in the space where they signed in, and schedule a job for their other spaces.

    `tx` must hold the locks of both the person and the space. `asked_again` is the digest of a request that
    Chat will deliver again by itself, so it is not resumed here.
    """
    resume_in(services, tx, person, space, asked_again=asked_again)
    if set(sessions.with_work_left(tx, person).values()) - {space}:
        jobs.schedule(tx, JOB + person)


class SignInJob:
    """Resumes a person's waiting work in every space, one transaction for each."""

    def __init__(self, leased: LeasedJob) -> None:
        self._leased, self._person = leased, leased.home

    def run(self) -> None:
        leased = self._leased
        while not leased.leaving:
            grant, spaces = leased.transact(self._find_work)
            for space in sorted(spaces):
                resume = partial(resume_in, leased.services, person=self._person, space=space)
                leased.transact(resume, space=space)
            if leased.transact(partial(self._release_if_done, since=grant)):
                return

    def give_up(self, tx: SqlTransaction) -> None:
        """Drop the job. Nothing is lost, since each waiting answer still has its Sign in button."""
        jobs.release(tx, self._leased.lease, due_at=None)

    def _find_work(self, tx: SqlTransaction) -> tuple[grants.Grant | None, set[str]]:
        return grants.find(tx, self._person), set(sessions.with_work_left(tx, self._person).values())

    def _release_if_done(self, tx: SqlTransaction, since: grants.Grant | None) -> bool:
        if unchanged := grants.find(tx, self._person) == since:  # otherwise they have signed in once more
            jobs.release(tx, self._leased.lease, due_at=None)
        return unchanged


def resume_in(
    services: RelayServices, tx: SqlTransaction, person: str, space: str, *, asked_again: str = ""
) -> None:
    """Queue again the person's turns in this space that ended for lack of a sign-in, and poll their work."""
    if (grant := grants.find(tx, person)) is None:
        return
    for session in [name for name, home in sessions.with_work_left(tx, person).items() if home == space]:
        for turn in turns.repeatable(tx, session, Ending.SIGNED_OUT):
            request = turn.request or Request()
            if request.uses_storage and not turn.sent and not grant.files:
                continue  # its own button asks for the wider scope
            turns.mark_repeated(tx, turn)
            if request.digest(turn.origin.conversation_key) == asked_again:
                continue
            again = turn.again(derived_id(turn.id), turn.kind, request, 0)
            if turn.sent:
                again = replace(again, kind=TurnKind.RECALL, request=Request(remarks=(WITHOUT_CARDS,)))
            turns.add(tx, again)
            jobs.schedule(tx, session)
            tx.then(partial(Log(turn=again.id).info, "turn_stored", "Its person has signed in again."))
        for record in records.in_group(tx, session):
            if record.is_open and services.catalog.role_of(record) is Role.PROGRESS:
                records.change(tx, replace(record, due_at=tx.now))
