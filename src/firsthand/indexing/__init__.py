"""Running a source through perception and the fold into a memory file.

`run` opens the inputs and the memory, and `indexer` takes each recording through. It asks `known_footage` what the
memory holds already, and `conflicts` whether that may be completed. `schedule` spreads perception over `workers` or a
Ray `cluster`, and `folding` files what the fold finds.
"""
