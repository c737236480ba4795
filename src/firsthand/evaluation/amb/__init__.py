"""The Active Memories Benchmark: answering it, scoring it, and making one from other footage.

Users call `run`, `methods` and `semantic`. The folders hold the question files, the generator, the ways of
answering and the running of a method. The other modules here are shared between those.
"""
