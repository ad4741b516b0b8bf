"""Plots how much text is visible over time, for one turn."""

from collections.abc import Mapping
from pathlib import Path

from benchmarks import scoring
from benchmarks.stage import Turn


def draw(turns: Mapping[str, Turn], path: Path) -> None:
    """Save a picture with a curve for each contender's turn and one for the ideal writer."""
    from matplotlib.figure import Figure  # the tests run without it

    ideal = scoring.ideal_showing(next(iter(turns.values())))
    curves = {"Ideal writer": ideal.seen} | {
        name: scoring.showing_of(turn).seen for name, turn in turns.items()
    }
    styles = [
        ("#c8c8c8", "-", 5),
        ("#0057b8", "-", 1.8),
        ("#56b4e9", "--", 1.8),
        ("#d55e00", ":", 1.5),
        ("#009e73", ":", 1.5),
    ]
    end = max(at for seen in curves.values() for at in seen) + 0.5
    figure = Figure(figsize=(8, 4), layout="constrained")
    panel = figure.subplots()
    for (name, seen), (colour, dashes, width) in zip(curves.items(), styles, strict=True):
        steps = {0.0: 0} | {at: count for count, at in enumerate(seen, 1)} | {end: len(seen)}
        panel.step(list(steps), list(steps.values()), dashes, where="post", label=name, c=colour, lw=width)
    panel.set(xlabel="Seconds into the turn", ylabel="Letters visible, in the sandbox", xlim=(0, end))
    panel.spines[["top", "right"]].set_visible(False)
    panel.legend(frameon=False)
    figure.savefig(path, dpi=130)
