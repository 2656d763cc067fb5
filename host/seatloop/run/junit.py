"""A run's verdict for a CI server."""

import re
from pathlib import Path
from xml.etree import ElementTree

from seatloop.run.injection import injection_note
from seatloop.run.summary import RunSummary
from seatloop.system.disk import write_file

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def write_junit(path: Path, summary: RunSummary) -> None:
    def element(parent: ElementTree.Element, tag: str, **values: object) -> ElementTree.Element:
        text = {name: _NOT_XML.sub("?", str(value)) for name, value in values.items()}
        return ElementTree.SubElement(parent, tag, text)

    failure = summary.failure
    root = ElementTree.Element("testsuites")
    suite = element(root, "testsuite", name="seatloop", tests=1, failures=int(bool(failure)))
    properties = element(suite, "properties")
    for name, value in vars(summary.board).items():
        element(properties, "property", name=f"board.{name}", value=value)
    for name, value in summary.max_error.items():
        element(properties, "property", name=f"max_error.{name}", value=value)
    for fault in summary.faults:
        element(properties, "property", name="injected_fault", value=fault)
    case = element(suite, "testcase", classname="seatloop.check", name=summary.input.name)
    if failure:
        message = f"{injection_note(summary.faults)} {failure.message}".lstrip()
        element(case, "failure", message=message, type=failure.channel)
    write_file(path, ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))
