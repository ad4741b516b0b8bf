"""Resumes the work that was waiting for a person to sign in.

A turn (one request to the assistant) ends as SIGNED_OUT if the person's grant, which is their stored OAuth
token, stops working. After the next sign-in, such a turn is queued again. If its request had already been
sent, it is never sent twice: a RECALL turn fetches the answer from the assistant's history instead. The
polling of the person's background work, such as an evaluation, is restarted too.

A session is one conversation with the assistant, and a record is a value that a feature has stored. A job is
a piece of stored work, which a worker holds under a lease until it releases the job (see leased_job.py).
"""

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

SIGN_IN_JOB_PREFIX = "sign-in:"  # the rest of the job's key is the user's id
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
    if _spaces_with_work(tx, person) - {space}:
        jobs.schedule(tx, SIGN_IN_JOB_PREFIX + person)


def _spaces_with_work(tx: SqlTransaction, person: str) -> set[str]:
    """Return the spaces in which the person may have work waiting."""
    space_by_session = sessions.with_work_left(tx, person)
    return set(space_by_session.values())


class SignInJob:
    """The background job that resumes a person's waiting work, with one transaction for each space."""

    def __init__(self, leased: LeasedJob) -> None:
        self._leased = leased
        self._person = leased.lease.job.removeprefix(SIGN_IN_JOB_PREFIX)

    def run(self) -> None:
        """Resume the work in every space, and do so again if the person signs in once more meanwhile."""
        leased = self._leased
        while not leased.leaving:
            grant, spaces = leased.transact(self._find_work)
            for space in sorted(spaces):
                resume = partial(resume_in, leased.services, person=self._person, space=space)
                leased.transact(resume, space=space)
            if leased.transact(partial(self._release_if_done, grant_at_start=grant)):
                return

    def give_up(self, tx: SqlTransaction) -> None:
        """Drop the job. Nothing is lost, since each waiting answer still has its Sign in button."""
        jobs.release(tx, self._leased.lease, due_at=None)

    def _find_work(self, tx: SqlTransaction) -> tuple[grants.Grant | None, set[str]]:
        """Return the person's grant, and the spaces in which they have work waiting."""
        return grants.find(tx, self._person), _spaces_with_work(tx, self._person)

    def _release_if_done(self, tx: SqlTransaction, grant_at_start: grants.Grant | None) -> bool:
        """Release the job and return True, unless a new sign-in has replaced `grant_at_start`."""
        if grants.find(tx, self._person) != grant_at_start:
            return False
        jobs.release(tx, self._leased.lease, due_at=None)
        return True


def resume_in(
    services: RelayServices, tx: SqlTransaction, person: str, space: str, *, asked_again: str = ""
) -> None:
    """Queue the person's signed-out turns in this space again, and poll their background work now.

    A request whose digest is `asked_again` is skipped, because Chat will deliver it again.
    """
    grant = grants.find(tx, person)
    if grant is None:
        return
    for session, session_space in sessions.with_work_left(tx, person).items():
        if session_space != space:
            continue
        for turn in turns.repeatable(tx, session, Ending.SIGNED_OUT):
            request = turn.request or Request()
            if request.uses_storage and not turn.sent and not grant.files:
                continue  # the grant lacks Cloud Storage; this turn's Sign in button asks for that
            turns.mark_repeated(tx, turn)  # a turn can be repeated only once
            if request.digest(turn.origin.conversation_key) == asked_again:
                continue
            # Nobody typed this turn in Chat, so it has no time by Chat's clock.
            again = turn.again(derived_id(turn.id), turn.kind, replace(request, arrived_at=0), asked_at=0)
            if turn.sent:
                again = replace(again, kind=TurnKind.RECALL, request=Request(remarks=(WITHOUT_CARDS,)))
            turns.add(tx, again)
            jobs.schedule(tx, session)
            tx.then(partial(Log(turn=again.id).info, "turn_stored", "Its person has signed in again."))
        for record in records.in_group(tx, session):
            tracks_background_work = services.catalog.role_of(record) is Role.PROGRESS
            if record.is_open and tracks_background_work:
                records.change(tx, replace(record, due_at=tx.now))  # the record's timer does the polling
