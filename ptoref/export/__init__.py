"""The instruction set, written for other tools. See docs/compilers.md."""
