"""Files, joined files, frame folders and streams as upright frames with times in seconds.

`discovery` finds the recordings among a user's inputs, by the file names that `cameras` lists. `source` joins the parts
of a recording into one timeline, and `decoding` reads each part. `stream` and `pushed` give live frames.
`playback` cuts pictures and clips from a recording afterwards.

To add a camera, add a row to `cameras.CAMERAS`.
"""
