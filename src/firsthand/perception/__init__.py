"""Frames as observations: hands, held objects, their features, the scene and camera motion."""
