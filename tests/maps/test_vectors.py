import json

import msgpack
import pytest

from p2pagent.documents.terms import terms_in
from p2pagent.formats.catalog import Record
from p2pagent.mapping.published import Published
from p2pagent.network.wire import Refused
from p2pagent.simulation.loop import run_virtually
from tests.maps.make_vectors import FILE

VECTORS = json.loads(FILE.read_text(encoding="utf-8"))


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 6))


def test_terms():
    assert {text: sorted(terms_in(text)) for text in VECTORS["terms"]} == {
        text: sorted(terms) for text, terms in VECTORS["terms"].items()
    }


def test_maps_are_read_or_refused():
    sketch = Published(bytes.fromhex(VECTORS["map"]["encoded"])).sketch
    rows = [dict(zip(sketch.spellings, row, strict=True)) for row in sketch.weights.toarray().tolist()]
    assert (
        rounded([{word: weight for word, weight in row.items() if weight} for row in rows]) == VECTORS["map"]["weights"]
    )
    for encoded in VECTORS["refused"]:
        with pytest.raises(ValueError):
            Published(bytes.fromhex(encoded))


def test_the_conversation_replays(federation):
    library, node = federation.add("a", [Record(**each) for each in VECTORS["catalog"]]), federation.add("b").node
    federation.group()

    def send(body):
        header = node.directory.peer(library.node.id), node.world.random.randbytes(16), int(node.world.clock()) + 60
        return msgpack.unpackb(run_virtually(node.exchange(*header, bytes.fromhex(body))))

    for step in VECTORS["conversation"]:
        assert rounded(send(step["request"])) == rounded(step["reply"])
    for request in VECTORS["malformed"]:
        with pytest.raises(Refused, match="malformed"):
            send(request)
