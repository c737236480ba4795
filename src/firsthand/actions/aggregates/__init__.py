"""The network of Temporal Aggregates, and the heads that the default adds to it.

In the paper's order: `snippets` (section 3), `non_local_block` (4.1), `coupling_block` (4.2), `aggregation_block` and
`encoder` (4.3), `network` and `sequence_forecaster` (4.4), and `ablations` (5.2).
"""
