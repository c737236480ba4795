"""The local web app: a thin client of the library."""
