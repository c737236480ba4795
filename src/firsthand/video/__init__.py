"""Files, joined files and frame folders as upright frames with times in seconds."""
