"""The job of a feature's record: running its timer, and keeping its card up to date in Chat."""
