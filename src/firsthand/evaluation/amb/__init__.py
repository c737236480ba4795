"""The Active Memories Benchmark: answering it, scoring it, and making one from other footage."""
