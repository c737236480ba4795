"""Label files, put on the videos that they belong to."""
