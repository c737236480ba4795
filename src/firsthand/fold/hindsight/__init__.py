"""Deciding a finished recording again from all its observations. Not in the paper, whose rules look only back.

`recording.py` is the way in. Each hand's time is cut into holds (`holds.py`) and the wearer's into stays (`stays.py`),
both by the steps in `sequences.py`. `grouping.py` then gives them their objects and places.
A hold becomes an interaction, and a stay a visit, once it has one.
"""
