"""The outcome of one of the doctor command's checks."""

from dataclasses import dataclass
from typing import Literal

TRY_AGAIN = "try again; if it repeats, report it"


@dataclass(frozen=True)
class Finding:
    """A check's verdict, what it found, and how to fix a failure."""

    verdict: Literal["ok", "FAIL", "skip"]
    text: str
    fix: str = ""

    def line(self, check: str) -> str:
        """Return the one line that doctor prints for the check of this name."""
        line = f"{self.verdict:<4}  {check:<11}  {' '.join(self.text.split())}"
        return f"{line}  Fix: {self.fix}" if self.fix else line


def good(text: str) -> Finding:
    """Return the finding of a check that passed."""
    return Finding("ok", text)


def bad(text: str, fix: str) -> Finding:
    """Return the finding of a check that failed, with how to fix it."""
    return Finding("FAIL", text, fix)


def unchecked(text: str) -> Finding:
    """Return the finding of a check that couldn't be made, or that found a harmless limitation."""
    return Finding("skip", text)


NO_CREDENTIALS = unchecked("This check needs the bridge's credentials.")
