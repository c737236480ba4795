"""Anticipating the next object, without labels."""
