"""Writing XML, and reading HTML."""

import re
from xml.etree import ElementTree

from selectolax.lexbor import LexborHTMLParser

from p2pagent.errors import UserError
from p2pagent.formats.nesting import shallow_length

_UNFIT = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")  # forbidden in XML or, like a carriage return, not kept


def xml_safe(text: str) -> str:
    return _UNFIT.sub("", text)


def html_tree(text: str) -> LexborHTMLParser:
    if shallow_length(text) < len(text):
        raise UserError("its tags are nested too deep, or too many of them are never closed")
    return LexborHTMLParser(text)


def xml_text(root: ElementTree.Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
