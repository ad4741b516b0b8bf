"""Implements the demo's "Save as a fixture" button, which downloads the conversation as a replayable test.

The file is the bridge's recording, plus the messages that Chat shows as the expected result. The recording is
replayed first. If the replay gives different messages, the person sees the difference and chooses which
version the file should expect. Two messages "raced" if they were posted so close together that their order is
chance. A `Transcript` is a list of messages, each as lines of text.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from bridge.sandbox.base.wire import Json, timestamp
from bridge.sandbox.display.transcript import (
    Transcript,
    by_thread,
    in_expected_order,
    transcript,
    unified_diff,
)
from bridge.sandbox.replaying.files import read_values
from bridge.sandbox.replaying.player import Player
from bridge.sandbox.replaying.recording import read_case, with_expected
from bridge.sandbox.testbed.harness import Harness

REST_SECONDS = 4  # how long Save waits for an answer to end
RACE_SECONDS = 3  # messages that are posted closer together than this compete for Chat's quota
BUSY = "An answer is still being written. Save when it has ended."

_EMAIL_LIST = re.compile(r"\S+@\S+\w(, \S+@\S+\w)+")


@dataclass(frozen=True)
class ChatSnapshot:
    """The recording and the app's messages at one moment, both with aliases in place of names."""

    entries: list[Json]
    shown: Transcript
    times: list[float]  # when each of those messages was posted


@dataclass(frozen=True)
class Saved:
    """A recording that is ready to download. `replayed_file` matters only if there is a `difference`."""

    file: bytes  # expects what Chat showed
    replayed_file: bytes  # expects what the replay gave
    difference: list[str]  # a unified diff from Chat's messages to the replay's
    raced: int = 0  # how many messages `file` marks as free to come in another order

    @property
    def summary(self) -> str:
        """What to tell the person about how well the recording replays."""
        if not self.difference and self.raced:
            messages = "one message, which" if self.raced == 1 else f"{self.raced} messages, each of which"
            return (
                f"The recording replays to the messages that Chat shows. The check leaves out the order of "
                f"{messages} was posted within moments of another."
            )
        if not self.difference:
            return "The recording replays to exactly what Chat shows."
        diff_body = self.difference[2:]  # the first two lines are the diff's header
        count = len([line for line in diff_body if line.startswith(("+", "-"))])
        return f"The replay differs from what Chat shows in {count} {'line' if count == 1 else 'lines'}."


def take_snapshot(
    harness: Harness,
    folder: Path,
    disguise: Callable[[Any], Any],
    people: Iterable[Json],
    shutdowns: list[float],
) -> ChatSnapshot | None:
    """Return the conversation so far, or None if the bridge is still at work. Hold the sandbox's lock.

    `folder` holds the bridge's recordings. `disguise` replaces names and secrets in a value. `shutdowns` are
    the times at which a bridge was stopped.
    """
    if not harness.at_rest():
        return None
    disguise(list(people))  # shows `disguise` the people's names, so that it recognises them in text
    entries = [entry for path in sorted(folder.glob("*.jsonl")) for _, entry in read_values(path)]
    # The recording doesn't say which threads the app started, and a replay needs that, so add it.
    first_messages = harness.chat.threads_begun_by_app()
    entries += disguise([{"time": timestamp(each.created), "thread": each.thread} for each in first_messages])
    entries.append(
        {
            "time": timestamp(harness.sandbox.clock()),
            "saved": True,
            "shutdowns": list(map(timestamp, shutdowns)),
        }
    )
    # A message is disguised whole, since a name or a private key can span lines.
    messages = harness.chat.app_messages()
    shown = [disguise("\n".join(lines)).split("\n") for lines in transcript(messages)]
    return ChatSnapshot(entries, shown, [message.created for message in by_thread(messages)])


def replay_and_compare(snapshot: ChatSnapshot) -> Saved:
    """Play a snapshot to a bridge of its own. Raises ValueError, with the reason, if that fails."""
    lines = [(f"line {number}", entry) for number, entry in enumerate(snapshot.entries, 1)]
    with Harness() as harness:
        player = Player(read_case(Path("conversation.jsonl"), lines), harness)
        player.play()
        if player.problems:
            raise ValueError(f"The recording doesn't replay. {player.problems[0].rstrip('.')}")
        replayed = player.shown
    shown = _with_emails_ordered_as_in(replayed, snapshot.shown)
    raced = raced_messages(shown, snapshot.times, replayed)
    reordered = in_expected_order(replayed, shown, raced)
    return Saved(
        file=with_expected(snapshot.entries, shown, raced),
        replayed_file=with_expected(snapshot.entries, replayed),
        difference=unified_diff(shown, reordered, "what Chat shows", "what the replay gives"),
        raced=len(raced),
    )


def raced_messages(shown: Transcript, times: list[float], replayed: Transcript) -> set[int]:
    """Return the indexes in `shown` of the messages that the replay merely moved by a few seconds.

    `times` has the time at which each shown message was posted. Which of two concurrent jobs writes to a
    space first is chance, so a replay can't reproduce the order.
    """
    matcher = SequenceMatcher(None, list(map(tuple, shown)), list(map(tuple, replayed)), autojunk=False)
    missing: list[int] = []  # the shown messages that the replay lacks at that position, by index
    # The replay's messages that `shown` lacks at that position, each with that position in `shown`.
    extra: list[tuple[int, list[str]]] = []
    for change, start, end, replay_start, replay_end in matcher.get_opcodes():
        if change != "equal":
            missing += range(start, end)
            extra += [(start, message) for message in replayed[replay_start:replay_end]]
    raced = set()
    for index in missing:
        for place, message in extra:
            # The replay has the message just before `shown[place]`. So if it moved earlier, the furthest
            # message that it passed is `shown[place]`, and if it moved later, that is `shown[place - 1]`.
            furthest_passed = place if place <= index else place - 1
            if message == shown[index] and abs(times[furthest_passed] - times[index]) <= RACE_SECONDS:
                raced.add(index)
                extra.remove((place, message))
                break
    return raced


def _with_emails_ordered_as_in(replayed: Transcript, shown: Transcript) -> Transcript:
    """Reorder each list of emails in `shown`, since the bridge sorts them and aliases sort differently."""

    def members(emails: re.Match[str]) -> frozenset[str]:
        return frozenset(emails[0].split(", "))

    # Each list's text in the replay, by the set of its addresses.
    replayed_lists = {}
    for lines in replayed:
        for emails in _EMAIL_LIST.finditer("\n".join(lines)):
            replayed_lists[members(emails)] = emails[0]

    def as_replayed(emails: re.Match[str]) -> str:
        return replayed_lists.get(members(emails), emails[0])

    return [[_EMAIL_LIST.sub(as_replayed, line) for line in lines] for lines in shown]
