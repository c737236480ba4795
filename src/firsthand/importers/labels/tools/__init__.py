"""One reader for each tool that writes label files."""
