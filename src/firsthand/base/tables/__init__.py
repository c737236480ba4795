"""The one reader of tables and text files, as people really save them."""
