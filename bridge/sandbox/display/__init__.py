"""Shows what the fake Chat holds as text, for terminals and transcripts."""
