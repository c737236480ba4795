"""Finding the recordings among the files and folders that a user names."""
