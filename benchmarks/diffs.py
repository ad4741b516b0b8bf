"""Compares the bridge's diff with diff libraries, and times it on large inputs.

pip install patiencediff diff-match-patch  # optional; a library that is missing is left out
python -m benchmarks.diffs REPOSITORY       # a git repository of exported agents
"""

import argparse
import difflib
import importlib.util
import multiprocessing
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bridge import diff
from bridge.diff.alignment import replacements

APP = "projects/demo/locations/us/apps/shop"
PATIENCE_SECONDS = 10
AGENT_FILES = ("*instruction.txt", "*python_code.py", "*open_api_schema.yaml", "*callback*.py")

Lines = list[str]
HunkSizes = list[int]  # the number of changed lines in each hunk


@dataclass(frozen=True)
class FileEdit:
    """A file's text before and after one commit."""

    path: str
    old: str
    new: str


def edits_in_history(repository: str) -> list[FileEdit]:
    """Return each distinct edit of an instruction, a tool's or callback's code, or a schema."""

    def git(*arguments: str) -> str:
        return subprocess.run(
            ["git", "-C", repository, *arguments], capture_output=True, check=True
        ).stdout.decode()

    log = git("log", "--all", "--raw", "--no-abbrev", "--format=", "--diff-filter=MR", "--", *AGENT_FILES)
    edits = []
    for line in filter(None, log.splitlines()):
        modes_and_blobs, *_, path = line.split("\t")
        old, new = (git("cat-file", "blob", blob) for blob in modes_and_blobs.split()[2:4])
        if old != new:
            edits.append(FileEdit(path, old, new))
    return list(dict.fromkeys(edits))


def with_bridge(old: Lines, new: Lines) -> HunkSizes:
    """Compare with the bridge's own alignment."""
    return [len(place.old) + len(place.new) for place in replacements(old, new)]


def _hunk_sizes(matcher: difflib.SequenceMatcher[str]) -> HunkSizes:
    return [b - a + d - c for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]


def with_difflib(old: Lines, new: Lines) -> HunkSizes:
    """Compare with the standard library's difflib."""
    return _hunk_sizes(difflib.SequenceMatcher(None, old, new))


def with_patiencediff(old: Lines, new: Lines) -> HunkSizes:
    """Compare with the patiencediff library."""
    from patiencediff import PatienceSequenceMatcher

    return _hunk_sizes(PatienceSequenceMatcher(None, old, new))


def with_diff_match_patch(old: Lines, new: Lines) -> HunkSizes:
    """Compare with diff-match-patch, in its line mode."""
    from diff_match_patch import diff_match_patch

    library = diff_match_patch()
    one, other, _ = library.diff_linesToChars("\n".join([*old, ""]), "\n".join([*new, ""]))
    places = [0]
    for operation, lines in library.diff_main(one, other, False):
        if operation:
            places[-1] += len(lines)
        else:
            places.append(0)
    return [lines for lines in places if lines]


def contenders() -> dict[str, Callable[[Lines, Lines], HunkSizes]]:
    """Return each installed library's way to compare, by name."""
    optional = {"patiencediff": with_patiencediff, "diff_match_patch": with_diff_match_patch}
    installed = {name: run for name, run in optional.items() if importlib.util.find_spec(name)}
    return {"bridge": with_bridge, "difflib": with_difflib, **installed}


def large_inputs() -> Iterator[tuple[str, Lines, Lines]]:
    """Yield made-up edits of about 1 MB."""
    chance = random.Random(1)
    rules = [f"Rule {number}: answer in a friendly way, whatever happens." for number in range(18_000)]

    def with_edits(lines: Lines, count: int) -> Lines:
        places = set(chance.sample(range(len(lines)), count))
        return [line.replace("friendly", "formal") if n in places else line for n, line in enumerate(lines)]

    same = rules[:1] * len(rules)
    repeating = chance.choices(rules[:20], k=len(rules))
    paragraph = [" ".join(rules)]
    yield "3 edits", rules, with_edits(rules, 3)
    yield "3 edits, identical lines", same, with_edits(same, 3)
    yield "300 edits, 20 distinct lines", repeating, with_edits(repeating, 300)
    yield "every line edited", rules, with_edits(rules, len(rules))
    yield "shuffled", rules, chance.sample(rules, len(rules))
    yield "3 edits in one line", paragraph, [" ".join(with_edits(rules, 3))]


def measure(run: Callable[[Lines, Lines], HunkSizes], pairs: list[tuple[Lines, Lines]]) -> str:
    """Compare each pair, and describe how large the diffs are and how long they took."""
    run(["warm"], ["up"])
    start = time.process_time()
    places = [lines for old, new in pairs for lines in run(old, new)]
    return f"{sum(places):,} lines in {len(places):,} places, {_since(start)}"


def _since(start: float) -> str:
    return f"{(time.process_time() - start) * 1000:,.0f} ms"


def compare_libraries(title: str, pairs: list[tuple[Lines, Lines]]) -> None:
    """Print each library's result on the pairs."""
    print(title)
    for name, run in contenders().items():
        with multiprocessing.Pool(1) as pool:  # so that one which takes minutes can be stopped
            try:
                result = pool.apply_async(measure, (run, pairs)).get(PATIENCE_SECONDS)
            except multiprocessing.TimeoutError:
                result = f"stopped after {PATIENCE_SECONDS} s"
        print(f"  {name:17} {result}")


def time_drawing(title: str, old: list[str], new: list[str]) -> None:
    """Time all the work, masking included, for agents with these instructions."""
    before, after = (
        [{"name": f"{APP}/agents/{number}", "instruction": text} for number, text in enumerate(side)]
        for side in (old, new)
    )
    start = time.process_time()
    resources = diff.compare_resources(before, after)
    times = [f"compare {_since(start)}"]
    start = time.process_time()
    diff.summarize_resources(resources, 20_000)
    times.append(f"summary {_since(start)}")
    start = time.process_time()
    pages = diff.paginate_resources(resources)
    print(f"  {title:30} {', '.join(times)}, {len(pages)} pages {_since(start)}")


def main() -> None:
    """Run the comparisons that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", nargs="?", help="a git repository of exported agents")
    if repository := parser.parse_args().repository:
        edits = edits_in_history(repository)
        compare_libraries(f"{len(edits)} real edits", [(e.old.split("\n"), e.new.split("\n")) for e in edits])
    inputs = list(large_inputs())
    for title, old, new in inputs[:-1]:
        compare_libraries(f"1 MB, {title}", [(old, new)])
    print("Masking, comparing and drawing, in processor time")
    for title, old, new in inputs:
        time_drawing(title, ["\n".join(old)], ["\n".join(new)])
    agents = ["\n".join(inputs[0][1][number : number + 1800]) for number in range(50)]
    time_drawing("50 agents of 100 kB", agents, [text.replace("friendly", "formal", 3) for text in agents])


if __name__ == "__main__":
    main()
