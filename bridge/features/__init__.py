"""One folder a feature. Each declares itself in one value, and this list is all that names them."""

from bridge.features import (
    approvals,
    changes,
    conversations,
    documents,
    forms,
    operations,
    releases,
    suggestions,
    threads,
    trying,
    watching,
)

FEATURES = (
    approvals.FEATURE,
    forms.FEATURE,
    operations.FEATURE,
    suggestions.FEATURE,
    documents.FEATURE,
    conversations.FEATURE,
    changes.FEATURE,
    trying.FEATURE,
    watching.FEATURE,
    releases.FEATURE,
    threads.FEATURE,
)
