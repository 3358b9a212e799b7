"""Writing XML."""

import re
from xml.etree import ElementTree

_UNFIT = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")  # forbidden in XML or, like a carriage return, not kept


def xml_safe(text: str) -> str:
    return _UNFIT.sub("", text)


def xml_text(root: ElementTree.Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
