"""Finding jobs that are due and doing them, on threads or under Cloud Tasks."""
