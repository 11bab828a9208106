# SPDX-License-Identifier: Apache-2.0
"""The installed headers and libraries can be used together, and keep to their own names."""

import re
import subprocess

import pytest
from harness import PREFIX

INCLUDE = PREFIX / "include"
HEADERS = sorted(INCLUDE.rglob("*.h"))
LIBRARIES = {"libhairspring.a": "hairspring.h", "libhairspring-history.a": "hairspring/history.h"}


def installed(library):
    (path,) = PREFIX.rglob(library)
    return path


@pytest.mark.parametrize("compiler", ["cc -x c -std=c11", "c++ -x c++ -std=c++11"])
def test_all_headers_and_libraries_go_into_one_program(tmp_path, compiler):
    for headers in (HEADERS, reversed(HEADERS)):
        source = "".join(f"#include <{header.relative_to(INCLUDE)}>\n" for header in headers)
        source += "int main(void) { hs_ready(); return (int)hs_history_count(hs_history_new()); }\n"
        command = [*compiler.split(), "-Wall", "-Wextra", "-Wshadow", "-Werror", f"-I{INCLUDE}", "-"]
        command += ["-x", "none", "-pthread", "-o", tmp_path / "both"]
        command += ["-Wl,--whole-archive", *map(installed, LIBRARIES), "-Wl,--no-whole-archive"]
        subprocess.run(command, input=source, text=True, check=True)
        subprocess.run([tmp_path / "both"], check=True)


@pytest.mark.parametrize(("library", "header"), LIBRARIES.items())
def test_a_library_defines_only_what_its_header_declares(library, header):
    listing = ["nm", "--extern-only", "--defined-only", "--format=just-symbols", installed(library)]
    defined = set(subprocess.run(listing, check=True, capture_output=True, text=True).stdout.split())
    declared = set(re.findall(r"\b(hs_\w+)[(;]", (INCLUDE / header).read_text()))
    assert defined
    assert defined - declared == set()
