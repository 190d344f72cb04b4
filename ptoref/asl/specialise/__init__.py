"""Partial evaluation: turns a known sequence of calls into one function that does only what is left to do."""
