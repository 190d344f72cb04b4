"""The Numba functions that serve as twins. ../twins.py says which ASL function each stands in for."""
