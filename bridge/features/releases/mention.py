"""Mentions the person who proposed a release when its evaluations end after a long run.

The release's own message is only edited to show the results, and Chat notifies nobody of an edit. So a new
message is posted, by storing a `RunEnded` record that `draw` turns into that message.
"""

from dataclasses import dataclass

from bridge import api
from bridge.api import MINUTE, Message, Record, Scope, Services, State, Transaction
from bridge.api.messages import Markdown
from bridge.chat.markdown import escape
from bridge.features.releases.state import Release

LONG_RUN_SECONDS = MINUTE  # after a shorter run, people are probably still watching


@dataclass(frozen=True)
class RunEnded:
    """The text of the message. The person to mention is the asker in the record's origin."""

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
