"""Gets what is missing back to the model, when the user asks for it."""
