"""Appends entries to one file a space. docs/testing.md describes the format."""

import json
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bridge.base.logs import Log
from bridge.base.values import Json, derived_id
from bridge.web.recorder.disguise import Disguise, owner_only
from bridge.web.recorder.tap import now

VERSION = 2
MOST_BYTES = 10 * 2**20  # of one file
FULL = b'{"full": true}\n'
BUSY_SECONDS = 600  # a space with work under way gets an entry more often than this


@dataclass
class _Written:
    """To one file, by this process."""

    titles: Mapping[str, str] = field(default_factory=dict)
    answers: set[str] = field(default_factory=set)


class Folder:
    def __init__(self, path: Path, disguise: Disguise, settings: Mapping[str, str]) -> None:
        self._path, self._disguise = path, disguise
        self._head = {"chatBridgeRecording": VERSION, "time": now(), "settings": settings}
        self._written: dict[Path, _Written] = {}
        self._writing = threading.Lock()

    def announce(self) -> None:
        """New settings can end work that is under way, without anything else being recorded."""
        for path in self._path.glob("space-*.jsonl"):
            if path.stat().st_mtime > time.time() - BUSY_SECONDS:
                self._append(path, [], {})

    def append(self, space: str, entry: Json, titles: Mapping[str, str]) -> None:
        path = self._path / f"space-{self._disguise.text(space).removeprefix('spaces/')}.jsonl"
        self._append(path, [self._disguise(entry)], titles)

    def _append(self, path: Path, entries: list[Json], titles: Mapping[str, str]) -> None:
        with self._writing, open(path, "a+b", buffering=0, opener=owner_only) as file:
            size = file.tell()
            file.seek(max(0, size - len(FULL)))
            if file.read() == FULL:  # a smaller entry might fit, but it would follow a gap
                return
            # It is put back only after the write, so one that fails is never counted on.
            if not (written := self._written.pop(path, None)) or not size:
                written = _Written()
                entries.insert(0, self._head)
            if titles != written.titles:
                written.titles = titles
                apps = [{"name": app, "displayName": title} for app, title in titles.items()]
                entries.append(self._disguise({"time": now(), "apps": apps}))
            for entry in (
                each for each in entries if "response" in each
            ):  # polls mostly bring the same again
                entry["hash"] = derived_id(entry["response"])
                if entry["hash"] in written.answers:
                    del entry["response"]
                written.answers.add(entry["hash"])
            lines = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in entries)
            data = lines.encode(errors="backslashreplace")  # half a surrogate pair becomes its JSON escape
            if size + len(data) + len(FULL) > MOST_BYTES:
                advice = "A recording is full. Move it away to begin another."
                Log().warning("recording_full", advice, file=path)
                data = FULL
            file.write(data)  # in one write, so that instances which share the folder don't interleave
            self._written[path] = written
