"""Questions in plain English.

`reading.py` takes a sentence through the other modules: it is split into words, the memory's names are marked, the
hand, the days and the time are taken out, the other words become cues, and the grammar picks the question that the cues
ask. A word that has no part in this makes the sentence not understood. `ask.py` answers, in the words of `replies.py`.
"""
