"""Test results, as the JUnit XML that CI servers read."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Problem(NamedTuple):
    tag: Literal["failure", "error"]  # an error is a test that could not be run
    text: str  # whose first line is the message
    type: str = ""  # what it has in common with others


class Case(NamedTuple):
    name: str
    seconds: float
    problem: Problem | None = None
    output: str = ""
    classname: str = ""  # the suite's name, if empty


def junit_xml(name: str, cases: Sequence[Case]) -> bytes:
    tags = [case.problem.tag for case in cases if case.problem]
    totals = {
        "name": name,
        "tests": str(len(cases)),
        "failures": str(tags.count("failure")),
        "errors": str(tags.count("error")),
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped="0")
    taken: set[tuple[str, str]] = set()  # A CI server merges cases of one name, and may keep only the one that passed.
    for number, case in enumerate(cases, 1):
        classname, title = (_NOT_IN_XML.sub("\ufffd", each) for each in (case.classname or name, case.name))
        while (classname, title) in taken:
            title += f" ({number})"
        taken.add((classname, title))
        element = SubElement(suite, "testcase", classname=classname, name=title)
        element.set("time", f"{case.seconds:.3f}")
        if case.problem:
            tag, text, kind = case.problem
            SubElement(element, tag, {"type": kind} if kind else {}, message=text.partition("\n")[0]).text = text
        if case.output:
            SubElement(element, "system-out").text = case.output
    indent(root)
    text = _NOT_IN_XML.sub("\ufffd", tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()
