"""A Google Chat app that relays CX Agent Studio's assistant, live."""

__version__ = "0.3.0"
