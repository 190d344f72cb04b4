"""Functional coverage: what a run has shown that could have come out wrong."""

from ptoref.coverage.counts import Coverage

__all__ = ["Coverage"]
