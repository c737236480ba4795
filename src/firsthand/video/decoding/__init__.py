"""Reading one video file or frame folder, from its start or from any moment. `opening` picks the reader."""
