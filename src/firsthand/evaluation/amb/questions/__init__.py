"""The questions, and the files that hold them."""
