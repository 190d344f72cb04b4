"""Holds commits against the `reference`: `run` for the whole program, and `instruction` for each of its steps."""
