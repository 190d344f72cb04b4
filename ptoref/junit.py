"""Test results as JUnit XML."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree


class Case(NamedTuple):
    name: str
    seconds: float
    failure: str | None = None
    output: str = ""


def _clean(text: str) -> str:
    """XML has no way to write most control characters."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)


def junit_xml(suite: str, cases: Sequence[Case]) -> bytes:
    totals = {
        "tests": str(len(cases)),
        "failures": str(sum(case.failure is not None for case in cases)),
        "errors": "0",
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    parent = ElementTree.SubElement(root, "testsuite", totals, name=suite)
    for case in cases:
        element = ElementTree.SubElement(
            parent, "testcase", classname=suite, name=_clean(case.name), time=f"{case.seconds:.3f}"
        )
        if case.failure is not None:
            text = _clean(case.failure)
            ElementTree.SubElement(element, "failure", message=text.partition("\n")[0]).text = text
        if case.output:
            ElementTree.SubElement(element, "system-out").text = _clean(case.output)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'.encode()
