"""Rules about how many calls and subagents may run."""
