"""The debugger behind `ptoref step`. See docs/debugging.md."""
