"""What the default adds to the paper's sliding windows, in order to segment a video.

`step_features` are read by the `u_net`s, which are trained on `augmented_clips`. `smoothing` then turns each step's
probabilities into segments: the `grammar` gives a `semi_markov` model, its paths are pulled towards the usual
`action_totals`, and their `consensus` is the result.
"""
