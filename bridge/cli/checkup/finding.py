"""The outcome of one check."""

from dataclasses import dataclass
from typing import Literal

TRY_AGAIN = "try again; if it repeats, report it"


@dataclass(frozen=True)
class Finding:
    verdict: Literal["ok", "FAIL", "skip"]
    text: str
    fix: str = ""

    def line(self, check: str) -> str:
        text = " ".join(self.text.split())
        return f"{self.verdict:<4}  {check:<11}  {text}{f'  Fix: {self.fix}' if self.fix else ''}"


def good(text: str) -> Finding:
    return Finding("ok", text)


def bad(text: str, fix: str) -> Finding:
    return Finding("FAIL", text, fix)


def unchecked(text: str) -> Finding:
    """It can't be told from here, which is not a failure."""
    return Finding("skip", text)


NO_CREDENTIALS = unchecked("It takes the bridge's credentials.")
