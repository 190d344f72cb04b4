"""The Numba backend: compiles the functions marked `pragma kernel`. See docs/compiled-loops.md."""
