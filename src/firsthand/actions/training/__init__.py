"""Training an action model."""
