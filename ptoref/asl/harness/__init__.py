"""Runs ASL programs and suites of tests that have a `main`."""
