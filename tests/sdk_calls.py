# SPDX-License-Identifier: Apache-2.0
"""Writes, in each language, a program that makes the SDK calls for the events of vectors.json.

Its argument picks one list of calls. Each call has a line to itself, and a choice prints its result.
"""

import json

PROGRAMS = {
    "c": (
        "#include <hairspring.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
        "int main(int argc, char **argv) { int which = atoi(argv[argc - 1]);",
        "}",
    ),
    "go": (
        'package main\nimport ("encoding/json"; "fmt"; "os"; "strconv"; "hairspring")\n'
        "func main() { defer hairspring.Report(); which, _ := strconv.Atoi(os.Args[1])",
        "}",
    ),
    "rust": (
        "use hairspring_sdk::*;\n"
        "fn main() { let which: usize = std::env::args().nth(1).unwrap().parse().unwrap();",
        "}",
    ),
    "python": ("import sys, hairspring\nwhich = int(sys.argv[1])", ""),
    "java": (
        "import hairspring.*;\nclass Orders { public static void main(String[] args) {"
        " int which = Integer.parseInt(args[0]);",
        "} }",
    ),
    "dotnet": ("using Hairspring;\nint which = int.Parse(args[0]);", ""),
}

# What an assertion at the top of those programs gives as its function.
FUNCTIONS = {"c": "main", "go": "main.main", "python": "<module>", "java": "main", "dotnet": "<Main>$"}

# The condition of a guarded call, and a loop.
GUARDS = {
    "c": "if (which == {which}) for (int i = 0; i < {times}; i++) {call};",
    "go": "for i := 0; which == {which} && i < {times}; i++ {{ {call} }}",
    "rust": "if which == {which} {{ for _ in 0..{times} {{ {call}; }} }}",
    "python": "for _ in range({times} if which == {which} else 0): {call}",
}


class Raw(str):
    """Source text, as opposed to a string to quote."""


def literal(language, value):
    if isinstance(value, Raw):
        return value
    if language == "python":
        return ascii(value)
    if value is None:
        return {"c": "NULL", "go": "nil", "rust": "None"}.get(language, "null")
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, int):
        if value == -(2**63) and language == "c":
            return "INT64_MIN"
        return str(value) + ({"java": "L", "rust": "i64"}.get(language, "") if abs(value) >= 2**32 else "")
    if language == "c":
        return '"' + "".join(f"\\{byte:03o}" for byte in value.encode(errors="surrogateescape")) + '"'
    if language == "go":
        return '"' + "".join(f"\\x{byte:02x}" for byte in value.encode(errors="surrogateescape")) + '"'
    if language == "rust":
        return '"' + "".join(f"\\u{{{ord(character):x}}}" for character in value) + '"'
    return json.dumps(value)


def pascal(name):
    return name.title().replace("_", "")


class Writer:
    def __init__(self, language):
        self.language = language

    def call(self, name, *arguments):
        return Raw(f"{name}({', '.join(literal(self.language, value) for value in arguments)})")

    def api(self, name, *arguments):
        """A call of the SDK's function that Python knows by this name."""
        spelling = {
            "c": f"hs_{name}",
            "go": f"hairspring.{pascal(name)}",
            "rust": name,
            "python": f"hairspring.{name}",
            "java": f"Hairspring.{name[0]}{pascal(name)[1:]}",
            "dotnet": f"Hs.{pascal(name)}",
        }
        return self.call(spelling[self.language], *arguments)

    def member(self, enum, name):
        return {
            "go": Raw("hairspring." + pascal(name).replace("Ok", "OK")),
            "rust": Raw(f"{enum}::{pascal(name)}"),
            "python": Raw(f"hairspring.Kind.{name.upper()}") if enum == "Kind" else name,
            "java": Raw(f"Hairspring.{enum}.{name.upper()}"),
            "dotnet": Raw(f"{enum}.{pascal(name)}"),
        }.get(self.language, name)

    def data(self, value):
        if value is None or self.language == "python":
            return value
        text = json.dumps(value, separators=(",", ":"))
        wrapper = {"go": "json.RawMessage", "rust": "Some"}.get(self.language)
        return self.call(wrapper, text) if wrapper else text

    def assertion(self, event):
        kind, names, values = event["type"], [event["id"], event.get("msg", "")], event.get("vals", [])
        condition = [] if kind in ("reachable", "unreachable") else [event["ok"]]
        if self.language == "go":
            return (
                f"{self.api(kind, *names)}.{self.call('Check' if condition else 'Hit', *condition, *values)}"
            )
        if self.language == "dotnet":
            values = [Raw(str(values))]
        macros = {
            "c": f"HS_{kind.upper()}",
            "rust": "unreachable_point!" if kind == "unreachable" else f"{kind}!",
        }
        if self.language in macros:
            return self.call(macros[self.language], *condition, *names, *values)
        return self.api(kind, *condition, *names, *values)

    def declaration(self, event):
        names = event["id"], event.get("msg", "")
        if self.language == "go":
            return self.api(event["type"], *names)
        if self.language in ("c", "rust"):  # one that is there but never reached
            return f"if (which == 9999) {{ {self.assertion(event | {'ok': True})}; }}"
        return self.api("declare", self.member("Kind", event["type"]), *names)

    def choice(self, event):
        kind, id = event["kind"], event["id"]
        options = {name: event[name] for name in ("permille", "key", "msg") if name in event}
        n = [event["n"]] if kind == "choose" else []
        if n and n[0] >= 2**31:
            n = [Raw(f"{n[0]}L" if self.language == "java" else n[0])]
        if not options and (not n or id == "choose"):
            return self.api(kind, *(n or [id]))
        if self.language == "c":
            amount = n or [options.get("permille", -1)]
            return self.api(f"{kind}_with", id, *amount, options.get("key", -1), options.get("msg"))
        if self.language == "python":
            return self.api(kind, *n, id, *(Raw(f"{name}={value!a}") for name, value in options.items()))
        options = {name.replace("msg", "message"): value for name, value in options.items()}
        if self.language == "dotnet":
            return self.api(kind, *n, id, *(Raw(f"{name}: {json.dumps(v)}") for name, v in options.items()))
        start = {"go": "hairspring.Named", "rust": "Choice::named", "java": "Choice.named"}[self.language]
        case = pascal if self.language == "go" else str
        steps = [self.call(case(name), value) for name, value in options.items()]
        return ".".join([self.call(start, id), *steps, self.call(case(kind), *n)])

    def statement(self, event):
        match event["kind"]:
            case "declare":
                return self.declaration(event)
            case "assert":
                return self.assertion(event)
            case "work":
                return self.api("work", event["ops"])
            case "event":
                return self.api("event", event["name"], self.data(event.get("data")))
            case "op":
                stage, data = self.member("Stage", event["type"]), map(event.get, ("key", "value"))
                return self.api("operation", event["process"], stage, event["f"], *map(self.data, data))
            case "ready":
                return self.api("ready")
        prints = {
            "c": 'printf("%lu\\n", (unsigned long){})',
            "go": "fmt.Println({})",
            "rust": 'println!("{{}}", {})',
            "python": "print({})",
            "java": "System.out.println({})",
            "dotnet": "Console.WriteLine({})",
        }
        return prints[self.language].format(self.choice(event))


def program(language, cases):
    """Returns the source, and the line of each case's first call."""
    head, tail = PROGRAMS[language]
    lines, firsts = head.splitlines(), []
    for which, events in enumerate(cases):
        firsts.append(len(lines) + 1)
        for event in events:
            # The first evaluation is sent at once, and "count" is the number after it.
            times = 1 + event.get("count", 0)
            call = Writer(language).statement(event)
            lines.append(GUARDS.get(language, GUARDS["c"]).format(which=which, times=times, call=call))
    return "\n".join([*lines, tail, ""]), firsts
