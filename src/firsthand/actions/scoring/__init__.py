"""Scoring an action model, and writing its results."""
