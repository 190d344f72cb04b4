"""What the checker does about the arithmetic of the hardware under test."""
