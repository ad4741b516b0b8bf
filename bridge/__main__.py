"""Lets `python -m bridge` run the chat-bridge command."""

from bridge.cli.main import main

raise SystemExit(main())
