"""The docs stay true: their examples run, and what they point to exists."""

import re
import runpy
from dataclasses import asdict

import pytest
from support import ROOT

import firsthand

PAGES = [
    "README.md",
    "CONTRIBUTING.md",
    "labels/README.md",
    *sorted(file.relative_to(ROOT).as_posix() for file in (ROOT / "docs").rglob("*.md")),
]
# In this order, since an example uses the names that earlier ones made.
PAGES_WITH_EXAMPLES = [
    "README.md",
    "docs/reference/python.md",
    "docs/guides/questions.md",
    "docs/guides/actions.md",
    "docs/guides/live.md",
]
GUIDES = [page for page in PAGES if page.startswith(("docs/guides/", "docs/walkthrough", "docs/glossary"))]
FENCED_CODE = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def links(page):
    """Return the file and the anchor of each link within the repository."""
    file = ROOT / page
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED_CODE.sub("", read(page)))
    return [((file.parent / (path or file.name)).resolve(), anchor) for path, anchor in targets]


def anchors(file):
    """Return the anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.+)", FENCED_CODE.sub("", read(file)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_python_examples_run(clip, scene, tmp_path, monkeypatch, capsys):
    clip("my_video.mp4", 2, 6)
    scene.shot(5.0).picture.save(tmp_path / "a.jpg")
    monkeypatch.chdir(tmp_path)
    names = {}
    for page in PAGES_WITH_EXAMPLES:
        examples = re.findall(r"```python\n(.*?)```", read(page), re.DOTALL)
        assert examples
        for example in examples:
            exec(example, names)
    assert "interaction," in (tmp_path / "my.csv").read_text(encoding="utf-8")
    assert "left (" in capsys.readouterr().out


@pytest.mark.parametrize("name", asdict(firsthand.Settings()))
def test_the_table_of_settings_is_true(name):
    (row,) = re.findall(rf"^\| `{name}` \| (\S+) \| (\S+) \|", read("docs/reference/settings.md"), re.MULTILINE)
    stated = [float({"true": 1, "false": 0}.get(cell, cell)) for cell in row]
    actual = [float(getattr(settings, name)) for settings in (firsthand.Settings(), firsthand.PAPER)]
    assert stated == pytest.approx(actual, abs=0.005)


def test_the_command_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "command_reference.py"))
    assert read("docs/reference/commands.md") == script["reference_page"](), "Run scripts/command_reference.py"


@pytest.mark.parametrize("page", PAGES)
def test_links_and_their_anchors_exist(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), f"{file.name} has no heading for #{anchor}"


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in links("README.md")}
    assert {file.resolve() for file in (ROOT / "docs").rglob("*.md")} <= linked


@pytest.mark.parametrize("page", PAGES)
def test_the_source_paths_exist(page):
    """A path starts at the repository's root or at src/firsthand."""
    files = re.findall(r"[\w/]+\.(?:py|js)\b", read(page))
    folders = re.findall(r"`((?:\w+/)+)`", read(page))
    outside_the_repository = {"mine.py", "images/", "Node.js"}
    paths = set(files + folders) - outside_the_repository
    missing = [path for path in paths if not (ROOT / path).exists() and not (ROOT / "src/firsthand" / path).exists()]
    assert not missing


def test_the_code_points_only_to_pages_that_exist():
    files = [ROOT / "Makefile"]
    for folder in ("src", "tests", "scripts", "benchmarks"):
        files.extend((ROOT / folder).rglob("*.py"))
    named = {page for file in files for page in re.findall(r"docs/[\w/-]+\.md", read(file))}
    assert named <= set(PAGES)


@pytest.mark.parametrize("page", GUIDES)
def test_the_guides_avoid_the_words_of_the_code(page):
    prose = re.sub(r"`[^`]*`", "", FENCED_CODE.sub("", read(page)))
    assert not re.findall(r"\b(?:fold|stretch|handling|mark)(?:s|es|ed|ing)?\b", prose, re.IGNORECASE)
