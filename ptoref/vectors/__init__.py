"""Stimulus and expected results for one operation, for the testbench of one unit. See docs/unit-benches.md."""
