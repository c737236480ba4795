"""Follow the viewer's steps of docs/walkthrough.md, and save their pictures in docs/pictures.

    firsthand demo
    python scripts/walkthrough_pictures.py demo/rendered-scene.firsthand

It corrects a copy of the memory, and needs the `dev` extra and `chromium` on the path.
"""

import argparse
import io
import re
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

import firsthand
from firsthand.viewer.server import Viewer

PICTURES = Path(__file__).resolve().parents[1] / "docs" / "pictures"
WINDOW = {"width": 1100, "height": 680}
JPEG_QUALITY = 72
SETTLE_MS = 1500  # for the video to seek and the thumbnails to load

# The timeline is a canvas, so its parts are found by their position in pixels.
LANE_Y = {"ruler": 10, "left": 43, "right": 81}
LEFT_MARGIN = 92
RIGHT_MARGIN = 16


def save_picture(page: Page, name: str, clip: dict[str, float] | None = None) -> None:
    """Save the window, or the part of it in `clip`, as docs/pictures/NAME.jpg."""
    page.wait_for_timeout(SETTLE_MS)
    screenshot = Image.open(io.BytesIO(page.screenshot(clip=clip)))
    screenshot.convert("RGB").save(PICTURES / f"{name}.jpg", quality=JPEG_QUALITY, optimize=True)


def timeline_point(page: Page, lane: str, time_s: float) -> tuple[float, float]:
    """Return where a time lies on a lane, in pixels of the window."""
    timeline = page.locator("#timeline")
    expect(timeline).to_have_attribute("data-seconds", re.compile(r"\d"))
    box = timeline.bounding_box()
    share = time_s / float(timeline.get_attribute("data-seconds"))
    lane_width = box["width"] - LEFT_MARGIN - RIGHT_MARGIN
    return box["x"] + LEFT_MARGIN + share * lane_width, box["y"] + LANE_Y[lane]


def click_timeline(page: Page, lane: str, time_s: float) -> None:
    page.mouse.click(*timeline_point(page, lane, time_s))


def drag_on_timeline(page: Page, lane: str, from_s: float, to_s: float) -> None:
    page.mouse.move(*timeline_point(page, lane, from_s))
    page.mouse.down()
    page.mouse.move(*timeline_point(page, lane, to_s), steps=4)
    page.mouse.up()


def follow_walkthrough(page: Page, memory: firsthand.Memory, folder: Path) -> None:
    """Check, name, correct and export, with a picture of each step."""
    interaction = memory.interactions()[0]
    middle_s = (interaction.start_s + interaction.end_s) / 2
    click_timeline(page, "ruler", middle_s)
    save_picture(page, "viewer")

    page.locator(".card", has_text=f"object {interaction.object}").click()
    page.get_by_label("Name", exact=True).fill("mug")
    page.keyboard.press("Enter")
    expect(page.locator("#undo")).to_be_enabled()
    click_timeline(page, "ruler", middle_s)
    click_timeline(page, interaction.hand, middle_s)
    drag_on_timeline(page, interaction.hand, interaction.end_s, interaction.end_s - 0.5)
    save_picture(page, "correct")
    assert memory.interactions()[0].end_s < interaction.end_s

    object_count = page.locator("[data-kind=object] small")
    count_before = len(memory.objects())
    page.get_by_role("button", name="Merge").click()
    page.locator(".card").first.click()
    expect(object_count).to_have_text(str(count_before - 1))
    page.get_by_role("button", name="Undo").click()
    expect(object_count).to_have_text(str(count_before))

    page.get_by_role("button", name="Export").click()
    dialog = page.locator("#dialog")
    expect(dialog).to_be_visible()
    save_picture(page, "export", clip=dialog.bounding_box())
    with page.expect_download() as download:
        page.locator("[data-format=csv]").click()
    assert "mug" in download.value.path().read_text(encoding="utf-8-sig")

    report = folder / "report.html"
    memory.export(report)
    page.goto(report.as_uri())
    save_picture(page, "report")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("memory", type=Path, help="The memory that `firsthand demo` made.")
    demo_memory = parser.parse_args().memory
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        memory = firsthand.open(shutil.copy(demo_memory, folder))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=WINDOW)
        with Viewer(memory.path, port=0) as viewer:
            page.goto(viewer.url)
            follow_walkthrough(page, memory, Path(folder))


if __name__ == "__main__":
    main()
