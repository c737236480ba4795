import re

from support import ROOT

LAYERS = [
    ("errors", "geometry"),
    ("base",),
    ("video",),
    ("perception",),
    ("memory",),
    ("store", "importers"),
    ("query", "actions"),
    ("corrections",),
    ("indexing",),
    ("formats",),
    ("learning",),
    ("live", "api"),
    ("evaluation",),
    ("training", "viewer"),
    ("cli",),
]


def test_a_package_imports_only_from_those_before_it():
    level = {name: number for number, names in enumerate(LAYERS) for name in names}
    source = ROOT / "src" / "firsthand"
    for file in source.rglob("*.py"):
        if not (package := file.relative_to(source).parts[0].removesuffix(".py")).startswith("__"):
            for imported in set(re.findall(r"from firsthand\.(\w+)", file.read_text())) - {package}:
                assert level[imported] < level[package], f"{file} imports {imported}"
