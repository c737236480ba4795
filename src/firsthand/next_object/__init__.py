"""Anticipating which object will be picked up next, and where, from a memory's own past and with no labels.

Each object that has been held is scored by cues, such as how often it followed the last ones. The cues name no
object, so their few weights are learned from minutes of video, and hold for things that were first seen a moment ago.

`past.py` finds what was known at a moment, `habits.py` turns that into cues, `ranking.py` weighs them, and
`anticipation.py` gives the answer. `routine.py` trains, saves and reads a set of weights.
"""
