"""The webhook: verify, parse, check who may, and look up the handler."""
