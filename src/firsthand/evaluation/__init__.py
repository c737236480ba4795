"""Scoring a detector and a memory against labels, and the Active Memories Benchmark."""
