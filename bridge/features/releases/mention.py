"""Calls the proposer back to the card when a long run of the evaluations ends.

The card turns into the decision by an edit, and Chat notifies nobody of an edit.
"""

from dataclasses import dataclass

from bridge import api
from bridge.api import MINUTE, Message, Record, Scope, Services, State, Transaction
from bridge.api.messages import Markdown
from bridge.chat.markdown import escape
from bridge.features.releases.state import Release

LONG_RUN_SECONDS = MINUTE  # until then, people are still looking at the card


@dataclass(frozen=True)
class RunEnded:
    """What the mention says. It goes to the person that its record was stored for."""

    sentence: str


RUN_ENDED = State("release_run_ended", RunEnded, Scope.SPACE)


def post_if_run_was_long(tx: Transaction, record: Record[Release]) -> None:
    """Mention the proposer of a release whose evaluations have just ended, unless they ended quickly."""
    release, findings = record.value, record.value.evaluating.findings
    if tx.now - (release.evaluating.asked_at or record.created_at) < LONG_RUN_SECONDS:
        return
    result = "have no full result" if findings.problem else f"ended: {findings.tally.in_words(percent=False)}"
    sentence = f"The evaluations for {release.deployment_title} {result}. The release waits for a decision."
    tx.add(RUN_ENDED, RunEnded(sentence), closed=True)


def draw(services: Services, record: Record[RunEnded]) -> Message:
    """Draw the message that mentions the proposer."""
    tag = f'<chat-user data-user="{record.origin.asker}">'
    return api.message(Markdown(f"{tag} {escape(record.value.sentence)}"))
