"""Formats figures and their targets as Markdown, and puts them in the marked regions of the page."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MISSED = "**missed**"


@dataclass(frozen=True)
class Figure:
    """A measured value, which is printed with its target if it has one."""

    value: float
    form: str = ",.0f"
    at_most: float | None = None
    at_least: float | None = None

    def __str__(self) -> str:
        shown = format(self.value, self.form)
        if self.at_most is not None:
            target, met = f"≤{self.at_most:{self.form}}", self.value <= self.at_most
        elif self.at_least is not None:
            target, met = f"≥{self.at_least:{self.form}}", self.value >= self.at_least
        else:
            return shown
        return f"{shown} ({target})" if met else f"{shown} ({target}, {MISSED})"


def table(rows: Sequence[dict[str, object]]) -> str:
    """Return the rows as a Markdown table. The first row's keys are the headings."""
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in (rows[0], *(row.values() for row in rows))]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def with_region(page: str, name: str, region: str) -> str:
    """Return the page with the named region's content replaced."""
    begin, end = f"<!--bench:{name}-->", "<!--end-->"
    before, _, rest = page.partition(begin)
    if end not in rest:
        raise ValueError(f"The page needs the lines {begin} and {end}, in that order.")
    return f"{before}{begin}\n\n{region}\n\n{end}{rest.partition(end)[2]}"


def machine() -> str:
    """Return a description of this machine. Call it before the benchmark adds its own load."""
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    is_busy = os.getloadavg()[0] > (os.cpu_count() or 1)
    warning = " It was busy with other work, so the times are too high." if is_busy else ""
    return (
        f"Machine: {os.cpu_count()} cores of {model[1] if model else platform.machine()}, "
        f"{platform.system()}, Python {platform.python_version()}.{warning}"
    )
