"""Measures the deployed set-up in the sandbox. A whole run of this checkout writes docs/performance.md."""

import argparse
import logging
import time
from pathlib import Path

from benchmarks import (
    actions,
    cold_start,
    command_line,
    crowd,
    distance,
    large_saves,
    progress,
    race,
    reactions,
    report,
    scaling,
)
from benchmarks.deployed import Site
from tests import postgres
from tests.instances import ROOT

PARTS = ("race", "progress", "crowd", "actions", "cli", "reactions", "saves", "start", "distance", "scaling")
PAGE = ROOT / "docs" / "performance.md"
PICTURE = ROOT / "docs" / "images" / "visible-text.png"


def arguments() -> argparse.Namespace:
    """Read the command line, and check that the benchmark can run."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    parser.add_argument("--checkout", type=Path, default=ROOT, help="measure the bridge that lies there")
    parser.add_argument(
        "--recordings",
        type=Path,
        default=ROOT.parent / "shared" / "streams",
        help="a folder of recorded turns, each a JSON array of events",
    )
    parser.add_argument("--write", action="store_true", help="put a partial run's figures on the page")
    options = parser.parse_args()
    if not postgres.programs():
        parser.error("PostgreSQL's initdb is not installed")
    if not (options.checkout / "app.py").is_file():
        parser.error(f"{options.checkout} is not a checkout of chat-bridge")
    if options.checkout != ROOT and (simulated := {"progress", "actions"} & set(options.only)):
        print(f"Skipping {' and '.join(sorted(simulated))}, which can measure only this checkout.")
        options.only = [part for part in options.only if part not in simulated]
    options.write |= (options.only, options.checkout) == (PARTS, ROOT)
    return options


def _write(regions: dict[str, str]) -> None:
    page = PAGE.read_text("utf-8")
    for name, region in regions.items():
        page = report.with_region(page, name, region)
    PAGE.write_text(page, "utf-8")


def main() -> None:
    """Run the chosen parts, print their tables, and update the page if that was asked for."""
    options, regions = arguments(), {"machine": report.machine()}
    logging.getLogger("bridge").addHandler(logging.NullHandler())  # some parts run the bridge in this process
    with postgres.server() as new_database:
        site = Site(options.checkout, new_database)
        parts = {
            "race": lambda: race.measure(site, options.recordings, PICTURE if options.write else None),
            "progress": progress.measure,
            "actions": actions.measure,
            "cli": lambda: command_line.measure(options.checkout),
            "saves": lambda: large_saves.measure(site),
            "crowd": lambda: crowd.measure(site),
            "start": lambda: cold_start.measure(site),
            "distance": lambda: distance.measure(site),
            "scaling": lambda: scaling.measure(site),
            "reactions": lambda: reactions.measure(site),
        }
        for part in options.only:
            began = time.monotonic()
            regions[part] = parts[part]()
            print(f"{part}, in {time.monotonic() - began:.0f} s:\n\n{regions[part]}\n", flush=True)
            if options.write:  # after each part, so that a later failure loses nothing
                _write(regions)
    print(f"Targets missed: {sum(region.count(report.MISSED) for region in regions.values())}")


if __name__ == "__main__":
    main()
