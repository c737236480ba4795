"""Putting the questions to a method, and scoring its answers."""
