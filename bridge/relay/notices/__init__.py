"""The job of a notice: something that a turn leaves behind, and that changes later."""
