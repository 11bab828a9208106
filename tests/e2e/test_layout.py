# SPDX-License-Identifier: Apache-2.0
"""The sources follow docs/architecture.md: who includes and calls whom, and no function that nobody calls."""

import collections
import graphlib
import json
import os
import re
import subprocess
from pathlib import Path

from harness import BUILD, NEEDS_BUILD, REPOSITORY

# The layers of each top folder, lowest first. A file may include its own part, and those of lower layers.
# "*" is any other part, and "" the files that lie in the top folder itself.
LAYERS = {
    "protocol": [["base"], ["include", "job"], ["*"]],
    "backends": [["confine", "history", "source"], ["search"], ["*"], ["runner"]],
    "daemon": [["link", "log"], ["store", "supervisor"], ["service"], ["*"], [""]],
    "ctl": [["*"]],
}

SOURCES = {
    path.relative_to(REPOSITORY): re.sub(r"(?<!\S)/\* .*?\*/", "", path.read_text(), flags=re.S)
    for top in LAYERS
    for path in (REPOSITORY / top).rglob("*")
    if path.suffix in (".c", ".cc", ".h", ".S")
}
ARROWS = [
    (path, Path(header))
    for path, text in SOURCES.items()
    for header in re.findall(r'^#\s*include "(.+/.+)"', text, re.MULTILINE)
    if Path(header) in SOURCES
]


def place(path):
    top, part, *rest = path.parts
    part = part if rest and top != "ctl" else ""
    layers = {name: number for number, names in enumerate(LAYERS[top]) for name in names}
    return top, part, layers.get(part, layers["*"])


def may_include(source, header):
    (top, part, layer), (header_top, header_part, header_layer) = place(source), place(header)
    if top != header_top:
        return header_top == "protocol"
    return part == header_part or header_layer < layer


def cycle_in(arrows):
    sorter = graphlib.TopologicalSorter()
    for source, header in arrows:
        if source != header:
            sorter.add(str(source), str(header))
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def test_includes_point_one_way():
    assert len(ARROWS) > 100
    assert [f"{source} -> {header}" for source, header in ARROWS if not may_include(source, header)] == []


def test_no_headers_include_each_other():
    assert cycle_in([("a", "b"), ("b", "a")])
    assert cycle_in(ARROWS) is None


def module_of(path):
    """A source file with its header."""
    return path.with_suffix("")


def test_no_modules_include_each_other():
    assert cycle_in((module_of(source), module_of(header)) for source, header in ARROWS) is None


def symbols(kind):
    """Pairs of a source file and a global symbol of its object."""
    sources = {}
    for row in json.loads(Path(BUILD, "compile_commands.json").read_text()):
        source = Path(os.path.relpath(Path(row["directory"], row["file"]).resolve(), REPOSITORY))
        if source in SOURCES and Path(BUILD, row["output"]).exists():
            sources[row["output"]] = source
    listing = subprocess.check_output(["nm", "-APg", kind, *sources], cwd=BUILD, text=True)
    return [
        (sources[name], symbol) for name, symbol in re.findall(r"^(.+?): (hs_\w+)", listing, re.MULTILINE)
    ]


def nearest(paths, to):
    """Two programs may each have a function of one name."""
    return max(paths, key=lambda path: len(set(path.parents) & set(to.parents)))


@NEEDS_BUILD
def test_no_modules_call_each_other():
    """A header that several files share would hide that from the includes."""
    homes = collections.defaultdict(list)
    for source, symbol in symbols("--defined-only"):
        homes[symbol].append(source)
    calls = [
        (source, nearest(homes[symbol], source))
        for source, symbol in symbols("--undefined-only")
        if symbol in homes
    ]
    assert len(calls) > 100
    assert cycle_in((module_of(source), module_of(home)) for source, home in [*calls, *ARROWS]) is None


def test_each_function_of_a_private_header_is_used():
    mentions = collections.Counter(re.findall(r"\bhs_\w+", "\n".join(SOURCES.values())))
    declared = [
        name
        for path, text in SOURCES.items()
        if path.suffix == ".h" and not {"include", "sdk"} & set(path.parts)
        for name in re.findall(r"^(?!static|typedef)\w[^(=\n]*\b(hs_\w+)\([^;{]*\);", text, re.MULTILINE)
    ]
    assert len(declared) > 100
    # Its declaration and its definition are two.
    assert [name for name in declared if mentions[name] <= 2] == []
