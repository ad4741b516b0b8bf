"""Save as a fixture. The file is played before it is handed over, so it is known to pass."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bridge.sandbox.files import read_values
from bridge.sandbox.harness import Harness
from bridge.sandbox.process import HarnessError
from bridge.sandbox.replaying.player import Player
from bridge.sandbox.replaying.recording import read_case, with_expected
from bridge.sandbox.transcript import Transcript, difference, transcript
from bridge.sandbox.wire import Json, timestamp

REST_SECONDS = 4
BUSY = "An answer is still being written. Save when it has ended"

_EMAILS = re.compile(r"\S+@\S+\w(, \S+@\S+\w)+")


@dataclass(frozen=True)
class Saved:
    file: bytes
    unlike: list[str]  # a diff from what Chat shows to what the file expects

    @property
    def summary(self) -> str:
        if not self.unlike:
            return "Saved. The file replays to what Chat shows."
        lines = sum(line[0] in "+-" for line in self.unlike[2:])
        return (
            f"Saved. The file expects what its replay gives, which differs from what Chat shows in {lines} "
            "lines. A replay repeats no fault or crash, and may cut a long answer elsewhere."
        )


def save(harness: Harness, folder: Path, disguise: Callable[[Any], Any], people: Iterable[Json]) -> Saved:
    """Raises ValueError, with the reason."""
    disguise(list(people))

    def snapshot() -> tuple[list[Json], Transcript] | None:
        if not harness.at_rest():
            return None
        entries = [entry for path in sorted(folder.glob("*.jsonl")) for _, entry in read_values(path)]
        # No event tells a bridge which thread its own message began.
        firsts = harness.chat.threads_begun_by_app()
        begun = [{"time": timestamp(each.created), "thread": each.thread} for each in firsts]
        entries += [*disguise(begun), {"time": timestamp(harness.sandbox.clock()), "saved": True}]
        return entries, disguise(transcript(harness.chat.app_messages()))

    try:
        entries, shown = harness.wait_for(snapshot, REST_SECONDS)
    except HarnessError:
        raise ValueError(BUSY) from None
    with Harness() as other:
        placed = [(f"line {number}", entry) for number, entry in enumerate(entries, 1)]
        player = Player(read_case(Path("conversation.jsonl"), placed), other)
        player.play()
        if player.problems:
            raise ValueError(f"The recording doesn't replay. {player.problems[0].rstrip('.')}")
        return Saved(
            with_expected(entries, player.shown), difference(_sorted(shown), _sorted(player.shown), "Chat")
        )


def _sorted(messages: Transcript) -> Transcript:
    """The bridge lists people in the order of their emails, which aliases don't keep."""
    return [
        [_EMAILS.sub(lambda m: ", ".join(sorted(m[0].split(", "))), line) for line in each]
        for each in messages
    ]
