"""What the harness and its child agree on. The harness imports these, and none of the code that alters a Hermes."""

LACKING = 3  # the exit status of a case that needs something that this build does not have
JOB, OUTCOME = "job.json", "outcome.json"
VARIABLE, PLUGIN_TOOLSETS = "OFFCUTS_WATCH", "*plugins"  # of the watcher
