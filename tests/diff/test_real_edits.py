"""The diff on edits that people really made to their agents' instructions, code and schemas."""

import difflib
import json
import os
import re

from benchmarks.diffs import edits_in_history
from bridge.studio.masking import Masker
from tests.diff.applying import apply_drawn
from tests.diff.reading import MINUS, changed_lines, code, in_thread, in_whole, instruction
from tests.skipping import skip_without_outside_data

REPOSITORY = "AGENT_HISTORY"  # names a clone of github.com/GoogleCloudPlatform/fsi-gecx-bundle


def check(field, old, new):
    text = in_thread(field(old), field(new))
    drawn = in_whole(field(old), field(new))
    masker = Masker()
    path = ["instruction"] if field is instruction else ["pythonCode"]
    old, new = masker.text(old, path), masker.text(new, path)
    assert apply_drawn(old, drawn) == new

    reference = difflib.unified_diff(old.splitlines(), new.splitlines(), n=0)
    if sum(line[0] in "+-" for line in list(reference)[2:]) <= 30:
        assert apply_drawn(old, text) == new
        return
    shown = changed_lines(text)
    new_words = set(new.split()) - set(old.split())
    assert not new_words or new_words & {word for line in shown if line[0] != MINUS for word in line.split()}
    counted = re.search(r"and ([\d,]+) more changed line", text)
    rest = int(counted[1].replace(",", "")) if counted else 0
    assert len(shown) + rest == len(changed_lines(drawn))


def test_edits_of_instructions(shared):
    edits = [
        json.loads(line) for line in (shared / "agents/instruction_edits.jsonl").read_text().splitlines()
    ]
    assert len(edits) == 29
    for edit in edits:
        check(instruction, edit["before"], edit["after"])


def test_edits_of_code_and_schemas():
    if REPOSITORY not in os.environ:
        skip_without_outside_data(f"{REPOSITORY} doesn't name a repository of real agents")
    edits = [edit for edit in edits_in_history(os.environ[REPOSITORY]) if not edit.path.endswith(".txt")]
    assert edits
    for edit in edits:
        check(code, edit.old, edit.new)
