"""Writes recorded conversations to a folder, with one JSON Lines file for each Chat space.

Each line is an *entry*, such as an event or an API reply. Entries are anonymised by a `Disguise` first.
docs/testing.md describes the format.
"""

import json
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bridge.base.logs import Log
from bridge.base.values import Json, derived_id
from bridge.recording.disguise import Disguise, owner_only
from bridge.recording.tap import now

VERSION = 2
MAX_BYTES = 10 * 2**20  # the size limit of one file
FULL = b'{"full": true}\n'  # the last line of a file that has reached the limit
BUSY_SECONDS = 600  # a file that has not changed for this long has no work in progress


@dataclass
class _Written:
    """What this process has written to one file, and need not write again."""

    titles: Mapping[str, str] = field(default_factory=dict)
    response_hashes: set[str] = field(default_factory=set)


class Folder:
    """The folder that BRIDGE_RECORD names."""

    def __init__(
        self, path: Path, disguise: Disguise, settings: Mapping[str, str], features: Sequence[str] = ()
    ) -> None:
        self._path = path
        self._disguise = disguise
        self._header: Json = {"chatBridgeRecording": VERSION, "time": now(), "settings": settings}
        if features:
            self._header["features"] = list(features)
        self._written: dict[Path, _Written] = {}
        self._writing = threading.Lock()

    def record_start(self) -> None:
        """Write this process's settings to each recently used file.

        A replay needs them, because a restart with new settings can end work that is in progress.
        """
        for path in self._path.glob("space-*.jsonl"):
            if path.stat().st_mtime > time.time() - BUSY_SECONDS:
                self._append(path, entries=[], titles={})  # this writes only the header

    def append(self, space: str, entry: Json, titles: Mapping[str, str]) -> None:
        """Disguise an entry and add it to a space's file. `titles` are the apps' display names."""
        path = self._path / f"space-{self._disguise.text(space).removeprefix('spaces/')}.jsonl"
        self._append(path, [self._disguise(entry)], titles)

    def _append(self, path: Path, entries: list[Json], titles: Mapping[str, str]) -> None:
        with self._writing, open(path, "a+b", buffering=0, opener=owner_only) as file:
            size = file.tell()
            file.seek(max(0, size - len(FULL)))
            if file.read() == FULL:  # a smaller entry might fit, but earlier entries are missing
                return
            # Remove the cached state until the write succeeds, so that a failed write isn't remembered as
            # done.
            written = self._written.pop(path, None)
            if written is None or size == 0:  # this process's first write to the file, or a new file
                written = _Written()
                entries.insert(0, self._header)
            if titles != written.titles:
                written.titles = titles
                apps = [{"name": app, "displayName": title} for app, title in titles.items()]
                entries.append(self._disguise({"time": now(), "apps": apps}))
            _drop_repeated_responses(entries, written.response_hashes)
            lines = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in entries)
            data = lines.encode(errors="backslashreplace")  # half a surrogate pair becomes its JSON escape
            if size + len(data) + len(FULL) > MAX_BYTES:
                advice = "A recording is full. Move it away to begin another."
                Log().warning("recording_full", advice, file=path)
                data = FULL
            file.write(data)  # in one write, so that instances which share the folder don't interleave
            self._written[path] = written


def _drop_repeated_responses(entries: list[Json], known_hashes: set[str]) -> None:
    """Replace each response that is already in the file with its hash. Most polls repeat a response."""
    for entry in entries:
        if "response" in entry:
            entry["hash"] = derived_id(entry["response"])
            if entry["hash"] in known_hashes:
                del entry["response"]
            known_hashes.add(entry["hash"])
