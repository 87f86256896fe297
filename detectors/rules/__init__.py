"""One file a rule, named after its id, in the folder of its topic."""
