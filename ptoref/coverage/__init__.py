"""Functional coverage: what a run has shown that could have come out wrong."""

from ptoref.coverage.coverage import Coverage

__all__ = ["Coverage"]
