"""The outcomes of a regression, as the JUnit XML that CI servers read."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ptoref.trace.regression import Outcome
from ptoref.trace.text import headline

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(name: str, outcomes: Sequence[Outcome]) -> bytes:
    totals = {
        "name": name,
        "tests": str(len(outcomes)),
        "failures": str(sum(outcome.status in (1, 3) for outcome in outcomes)),
        "errors": str(sum(outcome.status == 2 for outcome in outcomes)),
        "time": f"{sum(outcome.seconds for outcome in outcomes):.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped="0")
    for outcome in outcomes:
        pair, report = outcome.pair, outcome.report
        case = SubElement(suite, "testcase", classname=pair.program or name, name=pair.name)
        case.set("time", f"{outcome.seconds:.3f}")
        if report is None:
            SubElement(case, "error", message=outcome.error or "", type=outcome.group).text = outcome.error
        elif report.passed:
            SubElement(case, "system-out").text = str(report)
        else:
            SubElement(case, "failure", message=headline(report), type=outcome.group).text = str(report)
    indent(root)
    text = _NOT_IN_XML.sub("\ufffd", tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()
