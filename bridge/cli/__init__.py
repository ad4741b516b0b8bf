"""The chat-bridge command, with one module for each subcommand."""
