"""One file a tracker, with the events that it emits."""
