"""The view: for each source of a conversation, its size and the ranges of it that the model has now."""
