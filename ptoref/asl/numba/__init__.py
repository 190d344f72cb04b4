"""Hand-written Numba functions that compiled ASL calls."""
