"""The same two steps, in the layout of each tool."""

import json

import pytest

from firsthand import InputError

STEPS = [(1, 2, 5, "fold sheet"), (1, 6, 10.2, "glue")]
BORIS = (
    "Observation id,Source,Time offset (s),Media duration (s),Subject,Behavior,Behavioral category,"
    "Modifier #1,Behavior type,Start (s),Stop (s),Media file name\n"
)


def label_studio(key="annotations", video="/data/upload/3/0a1b2c3d-desk.mp4", fps=50):
    results = [
        {"from_name": "steps", "value": {"ranges": [{"start": first, "end": last}], "timelinelabels": [label]}}
        for first, last, label in [(101, 250, "fold sheet"), (301, 510, "glue")]
    ]
    return json.dumps([{"data": {"video": video, "fps": fps}, key: [{"result": results}]}])


def cvat_tags(first, after, label):
    image = '<image id="{0}" name="frame_{0:06d}"><tag label="{1}"/></image>'
    return "".join(image.format(frame, label) for frame in range(first, after))


FILES = {
    "audacity": "2.000000\t5.000000\tfold sheet\n\\\t100.0\t900.0\n6.000000\t10.200000\tglue\n",
    "no header": "My study\ndesk.mp4;2;5;fold sheet\ndesk.mp4;6;10,2;glue\n",
    "label first": "fold sheet,0:02,0:05\nglue,0:06,0:10.2\n",
    "duration": "Clip,Onset,Duration,Activity\ndesk,2,3,fold sheet\ndesk,6,4.2,glue\n",
    "milliseconds": "startMs,endMs,label\n2000,5000,fold sheet\n6000,10200,glue\n",
    "frames": "start_frame,stop_frame,label\n50,125,fold sheet\n150,255,glue\n",
    "own rate": "frame_start,frame_end,fps,label\n20,50,10,fold sheet\n60,102,10,glue\n",
    "dates": "start,end,label\n2026-03-02 10:15:02,2026-03-02 10:15:05,fold sheet\n"
    "2026-03-02T10:15:06,2026-03-02T10:15:10.2,glue\n",
    "elan text": "steps\tanna\t00:00:02.000\t2000\t00:00:05.000\t5000\t00:00:03.000\t3000\tfold sheet\n"
    "steps\tanna\t00:00:06.000\t6000\t00:00:10.200\t10200\t00:00:04.200\t4200\tglue\n",
    "elan columns": '"#file:///D:/desk.mp4 -- offset: 0, duration: 00:00:30.000 / 30.000 / 30000"\n\n'
    '"Begin Time - msec","End Time - msec","Duration - msec","Steps"\n'
    '2000,5000,3000,"fold sheet"\n6000,10200,4200,glue',
    "observer": "Time_Relative_sf;Duration_sf;Observation;Subject;Behavior;Event_Type\n"
    "2;3;desk;Ann;fold sheet;State start\n5;0;desk;Ann;fold sheet;State stop\n5,5;0;desk;Ann;cough;Point\n"
    "6;4,2;desk;Ann;glue;State start\n10,2;0;desk;Ann;glue;State stop\n",
    "event log": "time,label,type\n2,fold sheet,start\n5,fold sheet,stop\n6,glue,start\n10.2,glue,stop\n",
    "interact": "Number\tOnset_Time\tOffset_Time\tDuration_Time\tWork\n"
    "1\t00:00:02:00\t00:00:05:00\t00:00:03:00\tfold sheet\n2\t00:00:06:00\t00:00:10:05\t00:00:04:05\tglue\n",
    "premiere": "Marker Name\tDescription\tIn\tOut\tDuration\tMarker Type\t\n"
    "fold sheet\t\t00:00:02:00\t00:00:05:00\t00:00:03:00\tComment\n"
    "glue\t\t00:00:06:00\t00:00:10:05\t00:00:04:05\tComment\n".encode("utf-16"),
    "resolve": "#,Source In,Source Out,Record In,Record Out,Name,Notes,Color\n"
    "1,,,00:00:02:00,00:00:05:00,desk.mp4,fold sheet,Blue\n2,,,00:00:06:00,00:00:10:05,desk.mp4,glue,Red\n",
    "datavyu": "step.ordinal,step.onset,step.offset,step.verb,step.noun,\n0,2000,5000,fold,sheet,\n"
    "1,00:00:06:000,00:00:10:200,glue,,\n",
    "boris 7": "Observation id,day 1\n\nTime offset (s),-1.5\n\n"
    "Time,Media file path,Total length,FPS,Subject,Behavior,Behavioral category,Comment,Status\n"
    "0.5,C:/desk.mp4,30,25,,fold sheet,,,START\n3.5,C:/desk.mp4,30,25,,fold sheet,,,STOP\n"
    "4.5,C:/desk.mp4,30,25,,glue,,,START\n8.7,C:/desk.mp4,30,25,,glue,,,STOP\n",
    "boris project": json.dumps(
        {
            "behaviors_conf": {"0": {"code": "cough", "type": "Point event"}},
            "observations": {
                "day 1": {
                    "file": {"1": ["C:/desk.mp4"]},
                    "time offset": 1,
                    "events": [[time_s, "", "fold sheet", "", ""] for time_s in (3, 6)]
                    + [[time_s, "", "glue", "", ""] for time_s in (7, 11.2)]
                    + [[8, "", "cough", "", ""]],
                }
            },
        }
    ),
    "via": '# ATTRIBUTE = {"1":{"aname":"Step","options":{"0":"fold sheet","1":"glue"}}}\n'
    "# CSV_HEADER = metadata_id,file_list,flags,temporal_coordinates,spatial_coordinates,metadata\n"
    '"1_a","[""desk.mp4""]",0,"[2,5]","[]","{""1"":""0""}"\n"1_b","[""desk.mp4""]",0,"[6,10.2]","[]","{""1"":""1""}"\n'
    '"1_c","[""desk.mp4""]",0,"[7]","[2,1,1,5,5]","{""1"":""1""}"',
    "via project": json.dumps(
        {
            "attribute": {"1": {"aname": "Step"}},
            "file": {"1": {"fname": "desk.mp4"}},
            "view": {"1": {"fid_list": [1]}},
            "metadata": {label: {"vid": "1", "z": times, "av": {"1": label}} for _, *times, label in STEPS},
        }
    ),
    "label studio": label_studio(),
    "json rows": json.dumps([dict(zip(("recording", "start", "end", "label"), step, strict=True)) for step in STEPS]),
    "ego4d": '{"videos": [{"video_uid": "desk", "clips": [{"annotations": [{"labels": ['
    '{"start_time": 0, "end_time": 3, "video_start_time": 2, "video_end_time": 5, "label": "fold sheet"},'
    '{"start_time": 4, "end_time": 8.2, "video_start_time": 6, "video_end_time": 10.2, "label": "glue"}]}]}]}]}',
    "anvil": '<?xml version="1.0" encoding="UTF-16"?><annotation><head><video src="desk.mp4"/></head><body>'
    '<track name="work" type="primary">'
    '<el index="0" start="2" end="5"><attribute name="type">fold sheet</attribute></el>'
    '<el index="1" start="6" end="10.2"><attribute name="type">glue</attribute></el>'
    "</track></body></annotation>".encode("utf-16"),
    "cvat": "<annotations><meta><task><name>job</name><source>desk.mp4</source></task></meta>"
    f"{cvat_tags(50, 125, 'fold sheet')}{cvat_tags(150, 255, 'glue')}</annotations>",
}


@pytest.mark.parametrize("tool", FILES)
def test_each_tool_gives_the_same_steps(read, tool, caplog):
    assert read(FILES[tool], ids=[1]) == STEPS
    assert not caplog.messages


@pytest.mark.parametrize("tool", FILES)
def test_a_file_that_is_cut_or_damaged_is_read_or_refused_in_a_line(read, tool):
    content = FILES[tool] if isinstance(FILES[tool], bytes) else FILES[tool].encode()
    for position in range(0, len(content), len(content) // 12):
        for damaged in (content[:position], content[:position] + content[position + 3 :]):
            try:
                assert all(start_s < end_s for _, start_s, end_s, _ in read(damaged, ids=[1]))
            except InputError as error:
                assert "\n" not in str(error)


def test_boris_runs_on_through_its_files_after_the_offset(read):
    source = "player #1:C:/gone.mp4;C:/desk.mp4;C:/p02/take.mp4|player #2:C:/yard.mp4"
    row = "day," + source + ",5,8;30;10|3600,,{},,,STATE,{},{},NA\n"
    text = BORIS + row.format("fold", 14, 16) + row.format("glue", 40, 45)
    assert read(text) == [(1, 1, 3, "fold"), (1, 27, 30, "glue"), (3, 0, 2, "glue")]


def test_boris_pairs_the_events_of_each_modifier(read):
    events = [[time_s, "", "cut", knife, ""] for time_s, knife in [(1, "red"), (2, "blue"), (3, "red"), (4, "blue")]]
    project = {"behaviors_conf": {}, "observations": {"desk": {"events": events}}}
    assert read(json.dumps(project)) == [(1, 1, 2, "cut"), (1, 2, 4, "cut")]


def test_a_tier_that_is_left_out_is_named(read, caplog):
    assert read("tier,start,end,label\naction,1,2,fold\ngaze,1,2,left", ids=[1]) == [(1, 1, 2, "fold")]
    assert "left out 'gaze'" in caplog.text


def test_boris_needs_a_choice_only_between_what_is_coded_at_once(read):
    row = "day,player #1:desk.mp4,0,30,{},{},{},{},STATE,{},{},desk.mp4\n"
    text = BORIS + row.format("Ann", "hold", "Work", "", 1, 2) + row.format("Ann", "sit", "Rest", "", 2, 9)
    text += row.format("left hand", "hold", "", "mug", 0, 9)
    assert read(text) == [(1, 1, 2, "hold"), (1, 2, 9, "sit")]
    text += row.format("Ben", "cut", "Work", "", 1, 2)
    assert read(text, tier="work, ben") == [(1, 1, 2, "cut")]
    with pytest.raises(InputError, match="'Ann', 'Ben' are coded at once"):
        read(text)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (label_studio(fps=None), "its frames have no rate"),
        (label_studio("predictions"), "left out 2 predicted actions"),
        (label_studio(video="/data/local-files/?d=shed.mp4"), "'shed.mp4' is not among"),
        ('[{"data": {}, "annotations": 3}]', "not as Label Studio writes it"),
        ("time,label,type\n2,fold,start\n", "'fold' starts, but never stops"),
        ("start,end,Hands,Gaze\n1,2,fold,left\n", "--tier .* 'Hands', 'Gaze'"),
        ("7,2,5,fold\n9,6,10,glue\n", "no header row"),
        ("when,how long,what\n1,2,fold\n", "no header row"),
        ("action\t\t1\t2\t1\t\n", "no header row"),
        ("start_ms;end_ms;label\n1.000;4.000;fold", "decimals or thousands"),
        ("shed,2,5,fold\n", "'shed' is not among"),
        ('start,end,label\n1,2,"fold\n3,4,glue\n', "line 2: a quotation mark is not closed"),
        ("[" * 100_000, "damaged JSON"),
        (b"PK\x03\x04 and no more", "not an .xlsx workbook"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_unclear_is_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, ids=[1])


def test_a_boris_row_without_its_time_offset_has_that_of_its_observation(read):
    header = "Observation id,Time offset (s),Behavior,Start (s),Stop (s)\n"
    rows = "desk,,fold,4,7\ndesk,3,stack,8,9\nyard,,sweep,1,2\n"
    assert read(header + rows) == [(1, 1, 4, "fold"), (1, 5, 6, "stack"), (4, 1, 2, "sweep")]
