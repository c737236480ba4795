"""Draw a memory over its videos, to judge it by eye: one row of frames for each recording.

python benchmarks/contact_sheet.py MEMORY sheet.jpg
"""

import argparse
from pathlib import Path

from PIL import Image, ImageDraw

import firsthand
from firsthand.base.geometry import in_pixels
from firsthand.exporters.tracks import box_tracks
from firsthand.perception.drawing import COLOURS
from firsthand.video.source import Source

COLUMNS = 8
TILE = (320, 200)


def tile(frame, interactions, visits):
    """Return the frame as a small picture with its time, its place and the boxes of what is held."""

    def at_this_frame(spans):
        return [span for span in spans if span.start_s <= frame.time_s < span.end_s]

    picture = frame.picture.resize(TILE)
    draw = ImageDraw.Draw(picture)
    words = [f"{frame.time_s:.1f} s"]
    words += [f"place {visit.place}" for visit in at_this_frame(visits)]
    for interaction in at_this_frame(interactions):
        words.append(f"{interaction.hand[0].upper()}{interaction.object}")
        for track in at_this_frame(box_tracks(interaction, 0.25)):
            box = in_pixels(track.box_at(frame.time_s), TILE)
            draw.rectangle(box, outline=COLOURS[interaction.hand][1], width=3)
    draw.text((4, 2), "  ".join(words), "white", font_size=22, stroke_width=2, stroke_fill="black")
    return picture


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memory", type=Path)
    parser.add_argument("sheet", type=Path)
    arguments = parser.parse_args()
    memory = firsthand.open(arguments.memory)
    sheet = Image.new("RGB", (COLUMNS * TILE[0], len(memory.recordings()) * TILE[1]))
    for row, recording in enumerate(memory.recordings()):
        frames = list(Source([Path(file) for file in recording.files]).frames(4))
        interactions = memory.interactions(recording=recording.id)
        visits = memory.visits(recording=recording.id)
        for column in range(COLUMNS):
            frame = frames[(2 * column + 1) * len(frames) // (2 * COLUMNS)]
            sheet.paste(tile(frame, interactions, visits), (column * TILE[0], row * TILE[1]))
    sheet.save(arguments.sheet)


if __name__ == "__main__":
    main()
