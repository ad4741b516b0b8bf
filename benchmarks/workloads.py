"""Makes what the assistant says, and when. Every contender gets the same chunks at the same times."""

import json
import random
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from bridge.sandbox.assistant import Script

GAP = 1.0  # that Chat demands between two writes in a space
CHARACTERS_PER_SECOND = 300
SHORT, LONG = 3_000, 30_000

_VOCABULARY = (
    "agent answer app billing callback caller change check customer default detail error evaluation example "
    "flow greeting guardrail handle instruction intent lookup message model number order parameter payment "
    "policy prompt question refund request result route session setting status step support test tool "
    "transfer update value variable version voice the a of to and in for with when each its then"
)
_WORDS = _VOCABULARY.split()


@dataclass(frozen=True)
class Speech:
    """One turn of the assistant. Times are seconds from its start."""

    script: Script

    @cached_property
    def chunks(self) -> list[tuple[float, str]]:
        """Each chunk of text, with its time."""
        events = ((at, event) for at, event in self.script.beats if isinstance(event, dict))
        return [(at, event["textChunk"]) for at, event in events if event.get("textChunk")]

    @property
    def seconds(self) -> float:
        """How long the turn lasts."""
        return self.script.duration


def prose(characters: int, *, seed: int = 0, thinking: float = 0) -> Speech:
    """Return a turn of random paragraphs, which start after `thinking` seconds."""
    chance = random.Random(seed)
    text, chunks = "", []
    while len(text) < characters:
        text += " ".join(sentence(chance) for _ in range(chance.randint(2, 5))) + "\n\n"
    text = text[: characters - 1] + "."
    while text:
        size = chance.randint(15, 45)
        chunks.append(text[:size])
        text = text[size:]
    # Uneven gaps, so that no pace is in step with the chunks by luck.
    gaps = [chance.uniform(0.5, 1.5) for _ in chunks[1:]]
    scale = characters / CHARACTERS_PER_SECOND / sum(gaps)
    script = Script().think("Reading the app").wait(thinking)
    for chunk, gap in zip(chunks, [*gaps, 0], strict=True):
        script.say(chunk).wait(gap * scale)
    return Speech(script)


def deliberation(seed: int) -> Speech:
    """Return a turn that thinks and calls tools for a while before its text, at a random pace."""
    chance, script = random.Random(seed), Script().event({"turnMetadata": {}})
    pace = chance.choice([0.5, 1, 1, 2])  # at 1, the gaps are like those in Google's recordings
    tool_calls = chance.choice([0, 0, 1, 2, 3, 5])
    for number in range(tool_calls + 1):
        script.wait(pace * chance.uniform(2, 4.5))
        for thought in range(chance.choice([0, 1, 1, 2, 2, 3, 5])):
            script.think(f"Idea {number}.{thought}").wait(pace * chance.uniform(0.3, 2.8))
        if number < tool_calls:
            script.tool(chance.choice(["get_app", "list_agents", "list_tools"]), takes=chance.uniform(0.1, 2))
    return Speech(script.say("The refund tool is ready. ").wait(2).say("That is all."))


def recorded(folder: Path, *, delay: float) -> list[Speech]:
    """Return the recorded turns in the folder that have any text, each delayed by that many seconds."""
    speeches = []
    for path in sorted(folder.glob("*.json")):
        script = Script.from_events(json.loads(path.read_bytes()))
        beats = [beat._replace(at=beat.at + delay) for beat in script.beats]
        speeches.append(Speech(replace(script, beats=beats, duration=script.duration + delay)))
    return [speech for speech in speeches if speech.chunks]


def brief() -> Speech:
    """Return a turn that says one sentence at once."""
    return Speech(Script().say("The refund tool is ready."))


def sentence(chance: random.Random) -> str:
    """Return a random sentence."""
    return " ".join(chance.choices(_WORDS, k=chance.randint(8, 18))).capitalize() + "."
