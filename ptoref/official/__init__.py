"""Runs the user's copy of the official ASL as a machine, and compares it with ours."""
