"""Running a source through perception and the fold into a memory file."""
