"""Measures masking both ways: what it hides in a folder of real code, and which made-up credentials leak.

    python -m benchmarks.masking FOLDER... [--list]

Every hidden value is counted. --list prints them with their lines, so that you can judge which are harmless.
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.credentials import SETS, leaks
from bridge.studio.masking import Masker

# The kinds of text that an app's resources hold.
SUFFIXES = (".py", ".yaml", ".yml", ".json", ".txt", ".md", ".sh")


def files_in(folder: Path) -> Iterator[Path]:
    """Yield the folder's files of the kinds that an app holds."""
    for path in sorted(folder.rglob("*")):
        if (
            path.suffix in SUFFIXES
            and path.is_file()
            and {".git", ".venv", "node_modules"}.isdisjoint(path.parts)
        ):
            yield path


class CountingMasker(Masker):
    """A masker that lists every value that it hides, including repeats."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden: list[str] = []

    def mask_for(self, secret: str) -> str:
        """Note the secret, and return its mask."""
        self.hidden.append(secret)
        return super().mask_for(secret)


def hidden_in(text: str, suffix: str) -> list[str]:
    """Return the values that are hidden when the text is given as a resource would hold it."""
    masker = CountingMasker()
    masker.text(text, ["pythonCode" if suffix == ".py" else "instruction"])
    return masker.hidden


def measure_folder(folder: Path, *, listing: bool) -> str:
    """Mask every file in the folder, and describe how much was hidden."""
    lines = hidden = 0
    started = time.process_time()
    for path in files_in(folder):
        text = path.read_text(encoding="utf-8", errors="replace")
        values = hidden_in(text, path.suffix)
        lines += len(text.splitlines())
        hidden += len(values)
        for value in values if listing else ():
            line = next((each for each in text.splitlines() if value in each), "")
            print(f"{path.relative_to(folder)}: {json.dumps(value[:60])} in {line.strip()[:160]}")
    seconds = time.process_time() - started
    rate = 5000 * hidden / max(lines, 1)
    return f"{folder}: {hidden} values hidden in {lines:,} lines ({rate:.2f} in 5,000), in {seconds:.1f} s"


def main() -> None:
    """Measure the folders on the command line, and then the made-up credentials."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--list", action="store_true", help="print each hidden value and each leak")
    options = parser.parse_args()
    for folder in options.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder.")
        print(measure_folder(folder, listing=options.list))
    for name, cases in SETS.items():
        leaked = [case for case in cases if leaks(case, Masker().text(case.text, [case.field]))]
        print(f"The {name} set: {len(leaked)} of {len(cases)} made-up credentials leak, in whole or in part")
        for case in leaked if options.list else ():
            print(f"  {Masker().text(case.text, [case.field])!r}")


if __name__ == "__main__":
    main()
