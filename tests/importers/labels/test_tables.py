"""Encodings, workbooks, times and videos' names, whichever tool wrote them."""

import io
import random
from datetime import time, timedelta

import openpyxl
import pytest

from firsthand import InputError
from firsthand.base.tables import workbook

HEADER = "start,end,label\n"


def xlsx(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_text_in_each_encoding(read, encoding):
    for label in (
        "café",
        "Tür",
        "añadir",
        "ação",
        "røre på",
        "5°",
        "l\u2019écrou \u2013 à fond",
        "ÉCROU",
        "Tuçvâbä",
        "plain",
    ):
        for text in (f"1\t4\t{label}", f"{HEADER}1,4,{label}\r\n"):
            assert read(text.encode(encoding), ids=[1]) == [(1, 1, 4, label)]


@pytest.mark.parametrize(
    "label", ["Größe prüfen", "¿qué tamaño?", "hääyö", "créée", "«œuf»", "2 m³", "5 µl", "nº 1", "½ l", "Ø 8", "blåbær"]
)
def test_western_words_and_signs_are_read_from_windows_1252(read, label):
    assert read(f"{HEADER}1,4,{label}".encode("cp1252"), ids=[1]) == [(1, 1, 4, label)]


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("cp1251", "нож"),
        ("koi8_r", "мыть чашку"),
        ("cp1253", "κόβω"),
        ("cp1255", "לחתוך"),
        ("cp1256", "قطع"),
        ("cp874", "ตัด"),
        ("shift_jis", "ネジ"),
        ("shift_jis", "切る"),
        ("gbk", "切"),
        ("big5", "洗手"),
        ("euc_kr", "자르기"),
        ("cp1250", "łyżka"),
        ("cp1250", "otevřít"),
        ("cp1250", "törlőkendő"),
        ("cp1254", "karıştır"),  # noqa: RUF001
        ("mac_roman", "Tür öffnen"),
    ],
)
def test_text_in_another_code_page_is_refused_and_not_garbled(read, encoding, label):
    text = f"{HEADER}1,4,{label}\r\n"
    with pytest.raises(InputError, match="save it as UTF-8"):
        read(text.encode(encoding), ids=[1])
    assert read(text, ids=[1]) == [(1, 1, 4, label)]


def test_an_accent_apart_from_its_letter_is_the_same_label(read):
    assert read(f"{HEADER}1,2,cafe\u0301\n3,4,café", ids=[1]) == [(1, 1, 2, "café"), (1, 3, 4, "café")]


def test_a_workbook_with_time_cells_and_a_sheet_for_each_video(read):
    desk = [["My study"], [], ["Start", "End", "Label"], [time(0, 0, 2), timedelta(seconds=5.5), 7]]
    yard = [["start", "end", "label"], [61.5, "1:10", "sweep"]]
    assert read(xlsx(desk=desk, yard=yard, notes=[["by Ann"]])) == [(1, 2, 5.5, "7"), (4, 61.5, 70, "sweep")]


def test_a_workbook_over_a_limit(read, monkeypatch):
    content = xlsx(desk=[["start", "end", "label"], [1, 2, "fold"]])
    for limit in ("MOST_CELLS", "LARGEST_FILE"):
        monkeypatch.setattr(workbook, limit, 5)
        with pytest.raises(InputError, match="cells" if limit == "MOST_CELLS" else "unpacked"):
            read(content)


@pytest.mark.parametrize(
    ("rows", "reading"),
    [
        ("2000,5000,a\n6000,10200,b", "milliseconds"),
        ("50,125,a\n150,255,b", "frames"),
        ("10:15:02,10:15:05,a\n10:15:06,10:15:10.2,b", "times of day"),
        ("01:00:02:00,01:00:05:00,a\n01:00:06:00,01:00:10:05,b", "timecodes from 01:00:00:00"),
    ],
)
def test_times_that_only_one_reading_fits(read, rows, reading, caplog):
    assert read(HEADER + rows, ids=[1]) == [(1, 2, 5, "a"), (1, 6, 10.2, "b")]
    assert f"only as {reading}" in caplog.text


def test_times_that_two_readings_fit_or_that_have_a_slip_are_refused(read):
    with pytest.raises(InputError, match="could be milliseconds or frames"):
        read(HEADER + "20000,50000,a", ids=[4])
    with pytest.raises(InputError, match="line 4: it runs to 290 s"):
        read(HEADER + "0,10,a\n10,20,b\n20,290,c", ids=[1])


@pytest.mark.parametrize("cell", ["9" * 400, "9" * 5000 + ":00", "nan", "inf", "1e999", "-3", "", "9999-01-01 00:00"])
def test_what_is_no_time_gets_one_short_line(read, cell, tmp_path):
    with pytest.raises(InputError, match="line 2") as error:
        read(f"{HEADER}1,{cell},a", ids=[1])
    assert len(str(error.value)) < len(str(tmp_path)) + 120


@pytest.mark.parametrize(
    "column", ["video_id", "Clip", "media", "Source", "File Name", "videoPath", "Aufnahme", "name"]
)
def test_a_video_is_found_whatever_its_column_is_called(read, column, caplog):
    text = f"{column},{HEADER}desk,1,2,a\nyard,3,4,b\nshed,5,6,c\n"
    assert read(text) == [(1, 1, 2, "a"), (4, 3, 4, "b")]
    assert read(text, ids=[1]) == [(1, 1, 2, "a")]
    assert "'yard', 'shed' are not among" in caplog.text


@pytest.mark.parametrize(
    ("columns", "cells", "expected"),
    [
        ("path", r"D:\study\P02\take.MP4", 3),
        ("path", "file:///Users/ann/p01/take.mp4", 2),
        ("participant,video", "P02,take.mp4", 3),
        ("recording,file", "1,yard.mp4", 4),
        ("video_id,file", "a41f,desk.mp4", 1),
        ("path", "D:/study/p03/take.mp4", "is not among"),
        ("participant,video", "p03,take.mp4", "is not among"),
        ("video_id", "1", "is not among"),
        ("video", "take.mp4", "fits several files"),
        ("video,clip", "desk.mp4,yard", "names different videos"),
        ("observation,video", "yard,desk.mp4", "names different videos"),
    ],
)
def test_all_that_a_row_says_of_its_video_must_agree(read, columns, cells, expected):
    text = f"{columns},{HEADER}{cells},1,2,a"
    if isinstance(expected, int):
        assert read(text) == [(expected, 1, 2, "a")]
    else:
        with pytest.raises(InputError, match=expected):
            read(text)


def test_only_one_of_two_namesakes_is_the_memorys_video(read):
    assert read(f"path,{HEADER}C:/v/desk.mp4,1,2,a\nC:/ben/desk.mp4,3,4,b") == [(1, 1, 2, "a")]
    with pytest.raises(InputError, match="either of"):
        read(f"path,{HEADER}C:/ann/desk.mp4,1,2,a\nC:/ben/desk.mp4,3,4,b")


def test_a_file_may_be_called_after_its_video(read):
    assert read(HEADER + "1,2,a", name="yard.csv") == [(4, 1, 2, "a")]


def test_each_moment_goes_to_the_label_that_started_last(read):
    generator = random.Random(0)
    for _ in range(30):
        starts = sorted(generator.sample(range(20), 5))
        spans = [(start, start + generator.randint(1, 10), f"step {start}") for start in starts]
        actions = read(HEADER + "".join(f"{start},{end},{label}\n" for start, end, label in spans), ids=[1])
        for second in range(30):
            covering = [label for start, end, label in spans if start <= second < end]
            assert [label for _, start, end, label in actions if start <= second < end] == covering[-1:]
