"""Making labelled frames, and training the perception heads on them."""
