"""Finding objects and places by a photo, by a box in the video or by words."""
