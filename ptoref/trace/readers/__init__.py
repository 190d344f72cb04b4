"""From a trace to its commits: `lines` gives the records of a file, and `ports` makes each into commits."""
