"""Pictures and clips of an indexed recording, for the viewer and the exports."""
