"""The machine: the translated ASL with a memory, a decoder and a run loop."""
