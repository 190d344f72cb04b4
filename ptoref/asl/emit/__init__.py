"""From IR to Python."""
