"""Types and the typed IR, which the checker builds and every later stage reads."""
