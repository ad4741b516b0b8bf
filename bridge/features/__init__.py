"""Lists the built-in features.

Each feature is a package that declares its commands, buttons, cards and timers in one `FEATURE` value. The
rest of the bridge knows the features only through the list below.
"""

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
