"""Checks the syntax tree and lowers it to IR."""
