"""Exports and imports, as plain functions."""
