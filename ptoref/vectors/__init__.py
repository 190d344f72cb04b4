"""Stimulus and expected results for one operation, for a bench of one unit. See docs/unit-benches.md."""
