"""Compares the bridge with the peers and the ideal writer, under a latency that varies."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from benchmarks import latency, peers, plot, scoring
from benchmarks.deployed import PATHS, Deployed, Site
from benchmarks.report import Figure, table
from benchmarks.stage import Stage, Turn
from benchmarks.workloads import LONG, SHORT, Speech, prose, recorded

MAX_OVER_IDEAL = 1.1
_THINKING_SECONDS = 3
_PHASE_SECONDS = 1.5  # longer than any pace, so that first text meets all points between two writes
_STAGGER_SECONDS = 0.31
_PATIENCE = 40


def measure(site: Site, recordings: Path, picture: Path | None) -> str:
    """Run this part, and return its tables as Markdown. The plot is saved at `picture`, if one is given."""
    workloads = {
        "3,000 characters": _prose(SHORT, turns=30),
        "30,000 characters": _prose(LONG, turns=8),
        "Recorded turns": [speech for delay in _phases(8) for speech in recorded(recordings, delay=delay)],
    }
    with ExitStack() as stack:
        libraries = stack.enter_context(peers.installed())
        bridges = [stack.enter_context(Deployed(site, path)) for path in PATHS]
        for bridge in bridges:
            bridge.start()
        stages = [*bridges, *(stack.enter_context(peers.Peer(library)) for library in libraries)]
        played = {title: _play(stages, speeches) for title, speeches in workloads.items() if speeches}
        notes = [f"Peers: {', '.join(f'{library.name} {library.version}' for library in libraries)}."]
        notes += [
            f"{each.name} now has streams: **check its driver**." for each in libraries if each.names_streams
        ]
    if not workloads["Recorded turns"]:
        notes.append("No recorded turns were at hand.")
    if picture:
        plot.draw(
            {name: turns[len(turns) // 2] for name, turns in played["3,000 characters"].items()}, picture
        )
    return "\n\n".join([*(table(rows(title, turns)) for title, turns in played.items()), " ".join(notes)])


def rows(title: str, played: Mapping[str, Sequence[Turn]]) -> list[dict[str, object]]:
    """Return a row for each contender's turns of one workload."""
    showings = {name: [scoring.showing_of(turn) for turn in turns] for name, turns in played.items()}
    ideal = scoring.mean_wait([scoring.ideal_showing(turn) for turn in played[PATHS[0]]])
    soonest_peer = min(scoring.first_wait(each) for name, each in showings.items() if name not in PATHS)

    def row(name: str, turns: Sequence[Turn]) -> dict[str, object]:
        def held_to(target: float) -> float | None:
            return target if name in PATHS else None

        own, writes = showings[name], [write for turn in turns for write in turn.writes]
        return {
            title: name,
            "Whole": Figure(sum(each.whole for each in own) / len(own), ".0%", at_least=held_to(1)),
            "First text": Figure(1000 * scoring.first_wait(own), at_most=held_to(1000 * soonest_peer)),
            "Mean wait": Figure(1000 * scoring.mean_wait(own)),
            "÷ ideal": Figure(scoring.mean_wait(own) / ideal, ".2f", at_most=held_to(MAX_OVER_IDEAL)),
            "kB": Figure(sum(write.size for write in writes) / len(turns) / 1000),
            "429s": Figure(sum(write.status == 429 for write in writes), at_most=held_to(0)),
        }

    return [row(name, turns) for name, turns in played.items()]


def _phases(count: int) -> list[float]:
    return [(number + 0.5) / count * _PHASE_SECONDS for number in range(count)]


def _prose(characters: int, *, turns: int) -> list[Speech]:
    phases = enumerate(_phases(turns))
    return [prose(characters, seed=seed, thinking=_THINKING_SECONDS + phase) for seed, phase in phases]


def _play(stages: Sequence[Stage], speeches: Sequence[Speech]) -> dict[str, list[Turn]]:
    """Play each speech to all the contenders side by side, so that other load on the machine affects them
    alike.
    """
    played: dict[str, list[Turn]] = {stage.name: [] for stage in stages}
    for seed, speech in enumerate(speeches):
        for stage in stages:
            played[stage.name].append(stage.ask(speech, latency.varying(seed)))
            time.sleep(_STAGGER_SECONDS)
    until = time.time() + max(speech.seconds for speech in speeches) + _PATIENCE
    for stage in stages:
        stage.await_end(played[stage.name], until - time.time())
    return played
