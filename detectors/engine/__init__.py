"""Takes each hook to its turn, its trackers and its rules."""
