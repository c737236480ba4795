"""Making a benchmark from true timelines."""
