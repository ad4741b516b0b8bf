"""Measures the deployed set-up in the sandbox. A whole run of this checkout writes docs/performance.md."""

import argparse
import time
from pathlib import Path

from benchmarks import cold_start, crowd, distance, race, reactions, report, scaling
from benchmarks.deployed import Site
from tests import postgres
from tests.instances import ROOT

PARTS = ("race", "crowd", "reactions", "start", "distance", "scaling")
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
    options.write |= (options.only, options.checkout) == (PARTS, ROOT)
    return options


def main() -> None:
    """Run the chosen parts, print their tables, and update the page if that was asked for."""
    options, regions = arguments(), {"machine": report.machine()}
    with postgres.server() as new_database:
        site = Site(options.checkout, new_database)
        parts = {
            "race": lambda: race.measure(site, options.recordings, PICTURE if options.write else None),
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
    if options.write:
        page = PAGE.read_text("utf-8")
        for name, region in regions.items():
            page = report.with_region(page, name, region)
        PAGE.write_text(page, "utf-8")
    print(f"Targets missed: {sum(region.count(report.MISSED) for region in regions.values())}")


if __name__ == "__main__":
    main()
