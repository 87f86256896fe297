"""Trackers own the state that outlives a hook, and turn its payload into events, once for all rules."""
