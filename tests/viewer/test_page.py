import json
import mimetypes
import re
import webbrowser
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect
from support import during, memory_of, noise, observations, thing, write_video

import firsthand
from firsthand.perception.thumbnails import cropped
from firsthand.viewer.launch import opened_in_browser
from firsthand.viewer.server import Viewer

LANE_Y = {"ruler": 10, "left": 43, "right": 81, "place": 119, "action": 157}
LEFT_MARGIN = 92
RIGHT_MARGIN = 16


def point(page, lane, time_s):
    """Where a time lies on a lane of the timeline."""
    canvas = page.locator("#timeline")
    expect(canvas).to_have_attribute("data-seconds", re.compile(r"\d"))
    box = canvas.bounding_box()
    share = (time_s - float(canvas.get_attribute("data-start"))) / float(canvas.get_attribute("data-seconds"))
    lane_width = box["width"] - LEFT_MARGIN - RIGHT_MARGIN
    return box["x"] + LEFT_MARGIN + share * lane_width, box["y"] + LANE_Y[lane]


def point_on_video(page, picture_size, x, y):
    """Where a point, in 0..1 of the picture, lies on the page."""
    stage = page.locator("#overlay").bounding_box()
    width, height = picture_size
    scale = min(stage["width"] / width, stage["height"] / height)
    middle_x = stage["x"] + stage["width"] / 2
    middle_y = stage["y"] + stage["height"] / 2
    return middle_x + (x - 0.5) * width * scale, middle_y + (y - 0.5) * height * scale


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def video(page):
    return page.locator("#stage video:visible")


def corrected(page, what):
    expect(page.locator("#undo")).to_have_attribute("title", re.compile(what))


def test_it_plays_with_boxes_and_obeys_the_keys(open_viewer, scene_memory):
    page = open_viewer(scene_memory.path)
    hold = scene_memory.interactions()[0]
    expect(video(page)).to_be_visible()
    page.mouse.click(*point(page, "ruler", hold.start_s + 0.5))
    expect(page.locator("#overlay")).to_have_attribute("data-boxes", re.compile("[12]"))
    assert video(page).evaluate("video => video.currentTime") == pytest.approx(hold.start_s + 0.5, abs=0.1)
    page.keyboard.press("Space")
    expect(page.locator("#time")).to_have_text(re.compile(r"0:0[5-9]"))
    page.keyboard.press("Space")
    expect(video(page)).to_have_js_property("paused", True)
    seconds = float(page.locator("#timeline").get_attribute("data-seconds"))
    page.keyboard.press("+")
    expect(page.locator("#timeline")).to_have_attribute("data-seconds", re.compile(f"^{int(seconds / 2)}"))


def test_it_plays_on_across_joined_files_and_codecs_that_the_browser_lacks(open_viewer, detector, tmp_path):
    parts = [
        write_video(tmp_path / "a.mp4", noise(10)),
        write_video(tmp_path / "b.avi", noise(80, seed=1), codec="mpeg4"),
        write_video(tmp_path / "c.mp4", noise(20, (64, 96), seed=2)),
    ]
    page = open_viewer(firsthand.index(parts, tmp_path / "m", join=True, detector=detector).path)
    expect(video(page)).to_have_attribute("src", "video/1/parts/0")
    page.select_option("#speed", "2")
    page.keyboard.press("Space")
    expect(video(page)).to_have_attribute("src", re.compile("^blob:"))
    expect(page.locator("#time")).to_have_text("0:11.0")
    expect(video(page)).to_have_js_property("videoHeight", 96)
    expect(page.locator("#notice")).to_be_hidden()


def test_a_moved_video_shows_as_thumbnails_until_it_is_found_again(open_viewer, clip, detector, tmp_path):
    video_file = clip("a.mp4", 0, 6)
    memory = firsthand.index(video_file, tmp_path / "m", detector=detector)
    moved = video_file.rename(tmp_path / "moved.mp4")
    page = open_viewer(memory.path)
    expect(page.locator("#notice")).to_contain_text("a.mp4: No such file")
    expect(page.locator("#still")).to_have_js_property("naturalWidth", 256)
    page.keyboard.press("Space")
    expect(page.locator("#time")).to_have_text(re.compile(r"0:0[1-6]"))
    firsthand.index(moved, memory.path)
    expect(video(page)).to_be_visible()


def test_a_video_is_indexed_while_it_is_shown(open_viewer, clip, tmp_path):
    page = open_viewer(clip("a.mp4", 0, 14), output=tmp_path / "m")
    expect(page.locator(".card").first).to_be_visible()
    expect(page.locator("#task")).to_be_hidden()
    expect(video(page)).to_be_visible()
    assert firsthand.open(tmp_path / "m").recordings()[0].complete


def test_search_by_name_by_photo_and_by_box(open_viewer, own_memory, scene, tmp_path):
    hold = own_memory.interactions()[0]
    time_s, *box = hold.boxes[len(hold.boxes) // 2]
    own_memory.rename("the one", object=hold.object)
    page = open_viewer(own_memory.path)
    page.fill("#words", "THE O")
    expect(page.locator(".card b")).to_have_text(["the one"])

    noise(1)[0].save(tmp_path / "unseen.png")
    page.set_input_files("#photo", tmp_path / "unseen.png")
    expect(page.locator("#gallery")).to_contain_text("No match")
    cropped(scene.shot(time_s).picture, box).save(tmp_path / "seen.png")
    dropped = page.evaluate_handle(
        """bytes => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "photo"));
            return data;
        }""",
        list((tmp_path / "seen.png").read_bytes()),
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(page.locator(".card").first).to_contain_text("the onescore")

    page.mouse.click(*point(page, "ruler", time_s))
    size = scene.shot(0).picture.size
    drag(page, point_on_video(page, size, *box[:2]), point_on_video(page, size, *box[2:]))
    expect(page.locator("#banner")).to_contain_text("Like the box")
    expect(page.locator(".card b")).to_have_text(["the one"])
    page.click(".card")
    expect(page.locator(".result")).to_have_count(len(own_memory.interactions(object=hold.object)))
    expect(page.locator("#time")).to_have_text(re.compile(f"0:0{int(hold.start_s)}"))


def test_corrections_reach_the_file_and_outlast_a_reload(open_viewer, small_memory):
    before = small_memory.timeline()
    page = open_viewer(small_memory.path)
    page.mouse.click(*point(page, "right", 16))
    expect(page.locator("#name")).to_have_attribute("placeholder", "object 3")
    page.keyboard.press("n")
    page.keyboard.type("<b>=1+1\n")
    corrected(page, "Rename")
    drag(page, point(page, "right", 18), point(page, "right", 21))
    corrected(page, "time of interaction 3")
    page.keyboard.press("h")
    corrected(page, "hand of interaction 3")
    drag(page, point(page, "right", 22), point(page, "right", 24))
    page.click("text=New object")
    corrected(page, "Add")
    expect(page.locator("#name")).to_have_attribute("placeholder", "object 4")
    page.keyboard.press("m")
    page.click(".card:has-text('object 2')")
    corrected(page, "Merge")
    page.mouse.click(*point(page, "left", 26))
    expect(page.locator("#name")).to_have_attribute("placeholder", "object 1")
    page.locator(".result input").first.check()
    page.click("text=Split off")
    page.click("text=New object")
    corrected(page, "Move")
    page.keyboard.press("Delete")
    corrected(page, "Delete")
    holds = small_memory.interactions()
    assert [(round(hold.start_s), round(hold.end_s), hold.hand, hold.object) for hold in holds] == [
        (0, 10, "right", small_memory.objects()[-1].id),
        (6, 12, "left", 4),
        (15, 21, "left", 3),
        (22, 24, "right", 4),
    ]

    page.mouse.click(*point(page, "left", 17))
    page.wait_for_url(re.compile(r"t=1[67].*object=3"))
    page.reload()
    expect(page.locator("#name")).to_have_value("<b>=1+1")
    expect(page.locator("#now")).to_contain_text("<b>=1+1")
    expect(page.locator("#now b")).to_have_count(0)
    for _ in range(7):
        page.keyboard.press("Control+z")
    expect(page.locator("#undo")).to_be_disabled()
    assert small_memory.timeline() == before


def test_a_refused_correction_is_told_and_the_page_goes_back(open_viewer, small_memory):
    page = open_viewer(small_memory.path)
    page.mouse.click(*point(page, "right", 16))
    page.get_by_label("End").fill("0:03")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("must be after the start")
    expect(page.get_by_label("End")).to_have_value("0:18.00")


def test_export_tag_and_remove(open_viewer, small_memory):
    page = open_viewer(small_memory.path)
    page.click("#about")
    page.get_by_label("Tags").fill("participant=P01")
    page.click("text=Save")
    expect(page.locator("#recordings")).to_contain_text("participant=P01")
    page.click("#export")
    with page.expect_download() as download:
        page.click("[data-format=json]")
    exported = json.loads(download.value.path().read_text(encoding="utf-8"))
    assert exported["recordings"][0]["tags"] == ["participant=P01"]
    page.click("#about")
    page.click("text=Remove…")
    page.click("text=Remove for good")
    expect(page.locator("#gallery")).to_contain_text("No objects")
    assert small_memory.recordings() == []


def test_a_part_is_forgotten_after_a_confirmation(open_viewer, small_memory):
    page = open_viewer(small_memory.path)
    page.click("#about")
    page.click("text=Forget a part…")
    page.get_by_label("From", exact=True).fill("4")
    page.click("text=Forget for good")
    expect(page.locator("#dialog")).to_contain_text("a later end")
    assert not small_memory.recordings()[0].gaps
    page.get_by_label("To", exact=True).fill("0:08")
    page.click("text=Forget for good")
    expect(page.locator("#toast")).to_contain_text("is forgotten")
    assert small_memory.recordings()[0].gaps == ((4, 8),)


def test_actions_are_labelled_learned_and_confirmed(open_viewer, small_memory):
    page = open_viewer(small_memory.path)
    for start_s, end_s, label in ((0.5, 3.5, "carry"), (6, 10, "<b>cut")):
        drag(page, point(page, "action", start_s), point(page, "action", end_s))
        page.keyboard.type(f"{label}\n")
        corrected(page, f"Mark {label}")
    page.click("#learn")
    expect(page.locator("#dialog")).to_contain_text("too few", timeout=180_000)
    page.keyboard.press("Escape")
    page.mouse.click(*point(page, "action", 20))
    page.click("#editor >> text=Confirm")
    corrected(page, "Confirm")
    assert len(small_memory.actions(predicted=False)) == 3
    assert small_memory.actions(predicted=True)


def test_it_follows_live_video(open_viewer, scene, detector, tmp_path):
    with firsthand.Live(tmp_path / "m", detector=detector) as live:
        live.push(scene.shot(0).picture, 0)
        page = open_viewer(tmp_path / "m")
        for number in range(1, 21):
            live.push(scene.shot(number / 4).picture, number / 4)
        expect(page.locator("#live")).to_have_attribute("aria-pressed", "true")
        expect(page.locator("#time")).to_have_text(re.compile(r"0:0(4\.8|5\.0)"))
        expect(page.locator("#overlay")).to_have_attribute("data-boxes", "2")
        expect(page.locator("#still")).to_have_js_property("naturalWidth", 640)
    expect(page.locator("#live")).to_be_hidden()
    expect(page.locator(".card")).to_have_count(2)


def test_two_viewers_open_through_their_launch_files_and_outlast_a_reload(browser, small_memory, monkeypatch):
    with (
        browser.new_context() as context,
        Viewer(small_memory.path, port=0) as first,
        Viewer(small_memory.path, port=0) as second,
    ):
        monkeypatch.setattr(webbrowser, "open", lambda address: context.new_page().goto(address))
        for viewer in (first, second):
            with opened_in_browser(viewer.url):
                expect(context.pages[-1].locator(".card")).to_have_count(3)
        for page, viewer in zip(context.pages, (first, second), strict=True):
            page.reload()
            expect(page.locator(".card")).to_have_count(3)
            assert page.url.startswith(viewer.url)
        assert context.cookies() == []

        page.goto(urljoin(second.url, "/"))
        expect(page.locator("body")).to_contain_text("Open the whole address that `firsthand view` printed")


def test_the_page_runs_where_the_system_has_wrong_media_types(open_viewer, small_memory, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css", ".html", ".svg"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    page = open_viewer(small_memory.path)
    expect(page.locator(".card")).to_have_count(3)
    expect(page.locator("body")).to_have_css("display", "grid")


def test_a_correction_to_what_was_deleted_elsewhere_is_refused_and_the_page_catches_up(open_viewer, small_memory):
    page = open_viewer(small_memory.path)
    page.mouse.click(*point(page, "right", 16))
    expect(page.get_by_label("End")).to_have_value("0:18.00")
    unanswered = []  # with its poll held up, the page stays stale
    page.route(re.compile("api/status"), lambda route: unanswered.append(route))
    while not unanswered:
        page.wait_for_timeout(100)
    small_memory.delete(interaction=3)
    page.keyboard.press("h")
    expect(page.locator("#toast")).to_contain_text("There is no interaction 3. The memory was changed elsewhere")
    expect(page.locator(".card")).to_have_count(2)
    expect(page.locator("#editor")).to_contain_text("Click a bar")
    assert len(small_memory.corrections()) == 1


def test_a_hold_that_was_cut_off_is_not_shown_as_put_down(open_viewer, tmp_path):
    memory = memory_of(tmp_path / "m", observations(during(3, left=[]), during(3, left=[thing(0)])))
    page = open_viewer(memory.path)
    note = "still in the left hand when the recording ended"
    page.mouse.click(*point(page, "left", 5))
    expect(page.locator("#timeline")).to_have_attribute("title", re.compile(note))
    page.click("text=Put down")
    expect(page.locator(".result b")).to_have_text("Not seen being put down")
    expect(page.locator(".result .note")).to_have_text(note)


def test_the_keys_step_through_bars_and_cut_and_cards_are_gathered_for_a_merge(open_viewer, small_memory):
    page = open_viewer(small_memory.path)
    page.locator(".card").nth(0).click(modifiers=["Shift"])
    page.locator(".card").nth(1).click(modifiers=["Shift"])
    page.click("#banner >> text=Merge")
    expect(page.locator(".card")).to_have_count(2)

    count_before = len(small_memory.interactions())
    page.mouse.click(*point(page, "ruler", 14.8))
    page.keyboard.press("ArrowDown")
    expect(page.get_by_label("End")).to_have_value("0:18.00")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("c")
    expect(page.get_by_label("End")).to_have_value("0:16.00")
    assert len(small_memory.interactions()) == count_before + 1

    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()
    page.keyboard.press("?")
    expect(page.locator("#dialog")).to_contain_text("Keys and gestures")


def test_doubt_and_unseen_time_are_told_apart(open_viewer, tmp_path):
    muddle = [during(1.5, right=[thing(number, score=0.75)]) for number in (1, 2, 3)]
    seen = observations(*muddle, during(3, right=[]), during(14))
    memory = memory_of(tmp_path / "m.firsthand", [sample for sample in seen if not 12 <= sample.time_s < 19])
    page = open_viewer(memory.path)
    expect(page.locator("#gallery")).to_contain_text("object")
    tooltips = {2: r"Doubtful: \d+% confidence", 6: "^$", 10: "Right hand out of view", 15: "No picture"}
    for time_s, tooltip in tooltips.items():
        page.mouse.move(*point(page, "right", time_s))
        expect(page.locator("#timeline")).to_have_attribute("title", re.compile(tooltip))


def test_the_search_box_answers_a_sentence(open_viewer, own_memory):
    own_memory.rename("<b>mug", object=1)
    page = open_viewer(own_memory.path)
    page.fill("#words", "Where did I leave the <b>mug?")
    page.keyboard.press("Enter")
    expect(page.locator(".reply")).to_contain_text('Read as: last-left, object "<b>mug"')
    expect(page.locator(".reply img")).not_to_have_js_property("naturalWidth", 0)
    page.click("#answer .result button")
    expect(page.locator("#time")).not_to_have_text("0:00.0")

    page.fill("#words", "Why is it blue?")
    page.keyboard.press("Enter")
    expect(page.locator("#answer")).to_contain_text("Examples")
    page.fill("#words", "")
    expect(page.locator(".card").first).to_be_visible()
