"""What generated code needs while it runs."""
