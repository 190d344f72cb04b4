"""Commit traces: writing them, and checking them against the reference. See docs/checking.md."""
