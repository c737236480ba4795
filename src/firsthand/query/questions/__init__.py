"""The questions: `rules.py` defines them all, and `ask.py` takes one from its subject to its answer."""
