"""One file a rule, named after its id."""
