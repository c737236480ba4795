from xml.etree import ElementTree

from firsthand.actions import Segment, Video, plot_timelines

SVG = "{http://www.w3.org/2000/svg}"


def test_names_and_labels_stay_text():
    label = '<b>"salt" & pepper</b>'
    video = Video("<a>", 1, {}, [Segment(0, 4, label)])
    svg = ElementTree.fromstring(plot_timelines([video], {"<a>": [Segment(1, 2, label)]}))
    assert [text.text for text in svg.iter(f"{SVG}text")] == [label, "<a> (4 s)", "true", "predicted"]
    assert [title.text for title in svg.iter(f"{SVG}title")][-1] == f"{label}: 1.0 to 2.0 s"
