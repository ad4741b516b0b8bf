"""Plain values that the store, the relay and the features all use. Nothing here does any I/O."""
