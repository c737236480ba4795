"""One module for each format. `exporters/registry.py` lists them, and says how to add another."""
