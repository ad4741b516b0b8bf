"""Reads the files and folders given to `chat-bridge replay` into cases, each of which is one replay.

A file is either a recording, which a bridge wrote and which includes the assistant's replies, or bare events,
which are Chat events alone.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from bridge.sandbox.replaying import recording
from bridge.sandbox.replaying.bare_events import events_in
from bridge.sandbox.replaying.case import Case, SavedTurn
from bridge.sandbox.replaying.files import BadFile, read_recording, read_values

SUFFIXES = (".json", ".jsonl", ".ndjson")


def read_cases(paths: Sequence[Path], turn_files: Sequence[Path] = ()) -> list[Case]:
    """Return a case for each recording, plus one case that combines all bare events.

    `turn_files` are saved replies of the assistant (from --turn), with which the bare events are answered.
    """
    cases: list[Case] = []
    bare: Case | None = None
    for path in _files(paths, {path.resolve() for path in turn_files}):
        values = read_values(path)
        if recording.is_recording(values):
            case = recording.read_case(path, values)
            if not case.events:
                last_place, _ = values[-1]
                raise BadFile(f"{path}: {last_place}: the recording ends without any Chat event.")
            cases.append(case)
            continue
        if bare is None:
            bare = Case(path, expected_in=path.with_name(f"{path.name}.expected"))
            cases.append(bare)
        bare.events += events_in(path, values, bare.notes)
    if bare:
        bare.turns = [SavedTurn(str(path), read_recording(path)) for path in turn_files]
        expected_file = bare.expected_in
        if expected_file.exists():
            bare.expected = recording.read_case(expected_file, read_values(expected_file)).expected
    elif turn_files:
        raise BadFile(f"{turn_files[0]}: --turn goes with bare events. A recording has its own turns.")
    return cases


def _files(paths: Sequence[Path], turn_files: set[Path]) -> Iterator[Path]:
    """Yield each path, replacing a folder with the event files directly inside it, except `turn_files`."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        visible = path.glob("[!.]*")
        json_files = [each for each in visible if each.suffix.lower() in SUFFIXES and each.is_file()]
        inside = [each for each in json_files if each.resolve() not in turn_files]
        if not inside:
            raise BadFile(f"{path}: no file of events ({', '.join(SUFFIXES)}) is in this folder.")
        yield from sorted(inside, key=_natural_order)


def _natural_order(path: Path) -> str:
    """Return a sort key that puts 2.json before 10.json, by padding each number with zeros."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name.lower())
