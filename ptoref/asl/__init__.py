"""The ASL toolchain. It knows nothing of PTO."""
