"""What the handler of a message, a command or a click works with."""
