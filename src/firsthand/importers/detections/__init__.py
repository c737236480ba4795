"""Other detectors' hands and objects."""
