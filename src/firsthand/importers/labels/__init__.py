"""Label files, put on the videos that they belong to.

`dispatch` tells which tool wrote a file, and that tool's module in `tools` gives its annotations as the file states
them. `placement` puts them on the memory's timelines. `actions` and `timeline` make records of them.
Whatever is left out or read in an unusual way is logged as a warning.
"""
