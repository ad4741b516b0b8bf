"""Compares the old and new JSON of a CX Agent Studio resource, and draws the diff for Google Chat.

`compare` finds the fields that differ, with credentials already masked. `summarize` draws a short diff to
post in a space, within a number of bytes. `paginate` draws the whole diff as pages that one person views
privately. `compare_resources`, `summarize_resources` and `paginate_resources` do the same for many resources,
such as two versions of an app. Nothing in this package does I/O.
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
