"""The default segmenter, which is not the paper's."""
