"""The rules of CONTRIBUTING.md that a program can check."""

import ast
import re
from collections import defaultdict

from support import ROOT

SOURCE = ROOT / "src" / "firsthand"
ROWS = [
    ("base",),
    ("video", "fold", "actions", "importers"),
    ("perception", "store", "scene"),
    ("corrections", "query"),
    ("indexing", "steps", "next_object", "exporters"),
    ("api", "live"),
    ("viewer", "mcp", "heads", "evaluation"),
    ("cli",),
]
SQL = re.compile(r"\b(SELECT|INSERT INTO|REPLACE INTO|DELETE FROM|UPDATE \S+ SET|PRAGMA) |\.execute\(", re.DOTALL)


def modules():
    """Yield each module's path under the source folder, its package and its text."""
    for file in sorted(SOURCE.rglob("*.py")):
        path = file.relative_to(SOURCE)
        yield path.as_posix(), path.parts[0].removesuffix(".py"), file.read_text(encoding="utf-8")


def test_a_package_imports_only_from_the_rows_above_its_own():
    row_of = {package: number for number, packages in enumerate(ROWS) for package in packages}
    wrong = [
        f"{path} imports {imported}"
        for path, package, text in modules()
        if not package.startswith("__")
        for imported in set(re.findall(r"(?:from|import) firsthand\.(\w+)", text)) - {package}
        if row_of[imported] >= row_of[package]
    ]
    assert not wrong, "\n".join(wrong)


def test_all_sql_is_in_the_store():
    wrong = [path for path, package, text in modules() if package != "store" and SQL.search(text)]
    assert not wrong, "\n".join(wrong)


def test_no_two_types_have_one_name():
    homes = defaultdict(list)
    for path, _, text in modules():
        for name in re.findall(r"^(?:class (\w+)|([A-Z][a-z]\w*) = (?!TypeVar))", text, re.MULTILINE):
            homes["".join(name)].append(path)
    wrong = [f"{name}: {', '.join(paths)}" for name, paths in homes.items() if len(paths) > 1]
    assert not wrong, "\n".join(wrong)


def test_no_variable_is_called_one():
    def names(text):
        nodes = list(ast.walk(ast.parse(text)))
        return {getattr(node, "id", None) for node in nodes} | {getattr(node, "arg", None) for node in nodes}

    wrong = [path for path, _, text in modules() if "one" in names(text)]
    assert not wrong, "\n".join(wrong)
