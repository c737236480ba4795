"""A memory's records as other tools' files, and the report. To add a format, see `registry.py`."""
