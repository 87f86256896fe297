"""The stand-ins for the model and for the web."""
