"""Associations written for other programs: CSV for spreadsheets, GraphML for graph tools."""

import csv
import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import NamedTuple, TextIO

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*+[-=+@])""")


class Vertex(NamedTuple):
    document: str
    url: str | None
    title: str
    peer: str | None


Edges = Iterable[tuple[int, int, float]]


def write_csv(file: TextIO, vertices: Mapping[int, Vertex], edges: Edges) -> None:
    writer = csv.writer(file)
    writer.writerow(["source", "source_peer", "target", "target_peer", "weight"])
    cells = {number: (_as_text(vertex.document), _as_text(vertex.peer or "")) for number, vertex in vertices.items()}
    writer.writerows((*cells[source], *cells[target], f"{weight:.6g}") for source, target, weight in edges)


def _as_text(cell: str) -> str:
    """Otherwise a spreadsheet would run it as a formula. Some start a new cell at each semicolon or tab."""
    return _FORMULA.sub(r"\1'", cell)


def write_graphml(file: TextIO, vertices: Mapping[int, Vertex], edges: Edges) -> None:
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    file.writelines(f'<key id="{key}" for="node" attr.name="{key}" attr.type="string"/>\n' for key in Vertex._fields)
    file.write('<key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n<graph edgedefault="directed">\n')
    for number, vertex in vertices.items():
        data = (
            f'<data key="{key}">{escape(_NOT_XML.sub("", text))}</data>'
            for key, text in vertex._asdict().items()
            if text
        )
        file.write(f'<node id="n{number}">{"".join(data)}</node>\n')
    file.writelines(
        f'<edge source="n{source}" target="n{target}"><data key="weight">{weight:.6g}</data></edge>\n'
        for source, target, weight in edges
    )
    file.write("</graph>\n</graphml>\n")


WRITERS = {"csv": write_csv, "graphml": write_graphml}
