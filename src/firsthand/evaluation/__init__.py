"""Metrics, and the rendered scene with exact truth."""
