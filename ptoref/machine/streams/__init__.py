"""Streams of instructions: one that drives all four PEs, or one for each PE with a schedule of their turns."""
