"""Runs the turns, and provides the services that `bridge.api` describes. It names no feature."""
