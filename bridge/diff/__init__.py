"""Compares two sides of a resource, and draws the difference for a card. It does no I/O.

`compare` finds the fields that differ, with credentials already masked. `summarize` draws them for a space,
within a number of bytes, and `paginate` draws all of them for private pages. `compare_resources`,
`summarize_resources` and `paginate_resources` do the same for many resources, such as two versions of an app.
"""

from bridge.diff.fields import FieldDiff
from bridge.diff.pages import paginate, paginate_resources
from bridge.diff.resources import ResourceDiff, compare, compare_resources, headline, references
from bridge.diff.summary import DiffSummary, summarize, summarize_resources

__all__ = [
    "DiffSummary",
    "FieldDiff",
    "ResourceDiff",
    "compare",
    "compare_resources",
    "headline",
    "paginate",
    "paginate_resources",
    "references",
    "summarize",
    "summarize_resources",
]
