"""From IR to better IR."""
