"""Code that runs in the interpreter of the Hermes under test. It imports nothing from outside this folder."""
