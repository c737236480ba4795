"""Draw a memory over its videos, to judge it by eye: one row of frames for each recording.

python benchmarks/contact_sheet.py MEMORY sheet.jpg
"""

import sys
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
    picture, time_s = frame.picture.resize(TILE), frame.time_s
    draw = ImageDraw.Draw(picture)
    words = [f"{time_s:.1f} s", *(f"place {one.place}" for one in visits if one.start_s <= time_s < one.end_s)]
    for one in interactions:
        if one.start_s <= time_s < one.end_s:
            words.append(f"{one.hand[0].upper()}{one.object}")
            for box in (run.box_at(time_s) for run in box_tracks(one, 0.25) if run.start_s <= time_s < run.end_s):
                draw.rectangle(in_pixels(box, TILE), outline=COLOURS[one.hand][1], width=3)
    draw.text((4, 2), "  ".join(words), "white", font_size=22, stroke_width=2, stroke_fill="black")
    return picture


def main(memory_path, sheet_path):
    memory = firsthand.open(memory_path)
    sheet = Image.new("RGB", (COLUMNS * TILE[0], len(memory.recordings()) * TILE[1]))
    for row, recording in enumerate(memory.recordings()):
        frames = list(Source([Path(file) for file in recording.files]).frames(4))
        spans = memory.interactions(recording=recording.id), memory.visits(recording=recording.id)
        for column in range(COLUMNS):
            frame = frames[(2 * column + 1) * len(frames) // (2 * COLUMNS)]
            sheet.paste(tile(frame, *spans), (column * TILE[0], row * TILE[1]))
    sheet.save(sheet_path)


if __name__ == "__main__":
    main(*sys.argv[1:])
