"""The background job of a feature's stored record, which runs its timer and updates its Chat message."""
