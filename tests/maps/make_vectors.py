"""Write protocol/vectors/maps.json from protocol/maps.md, without the product's code."""

import json
from pathlib import Path

import msgpack

FILE = Path(__file__).parents[2] / "protocol" / "vectors" / "maps.json"

CATALOG = [
    {"document": "a", "title": "Tides", "text": "salt marsh tide", "url": "https://r.example/a"},
    {"document": "b", "title": "Bees", "text": "salt", "url": "https://r.example/b"},
]
MAP = {
    "source": "catalog",
    "outline": {"rows": 1, "columns": 2, "counts": [3, 0], "labels": [["Tides", "salt"], []]},
    "terms": ["tide", "salt", "rare"],
    "frequencies": [3, 2, 1],
    "spellings": ["Tides"],
    "weights": [[0.5, [1, 0], bytes([51, 255])], [0.0, [], b""]],
}
TERMS = {
    "The Cafés' glass": ["the", "cafe", "glass"],
    "Straße_2 virus bus": ["strasse", "2", "virus", "bus"],
    "火山岩。コンピュータで": ["火山", "山岩", "コンピュータ", "で"],
    "सिंचाई": ["सिंचाई"],
    "ข้าวสาร": ["ข้าว", "าวส", "วสา", "สาร"],
}


def score(weight, times, length, average):
    return weight * times / (times + 1.2 * (0.25 + 0.75 * length / average))


def packed(value):
    return msgpack.packb(value).hex()


def vectors():
    a, b = ([record["document"], record["url"], record["title"]] for record in CATALOG)
    hits = [[a, 0, score(2, 4, 3, 4) + score(1, 1, 3, 4)], [b, 0, score(1, 1, 2, 4)]]
    conversation = [
        ({"type": "search", "terms": {"tide": 2.0, "salt": 1.0}, "length": 4.0}, {"type": "hits", "hits": hits}),
        ({"type": "search", "terms": {"other": 1.0}, "length": 4.0}, {"type": "hits"}),
        ({"type": "ask-cell", "path": [0], "skip": 2}, {"type": "cell", "path": [0], "total": 2, "skip": 2}),
        ({"type": "ask-cell", "path": [1]}, {"type": "cell"}),
        ({"type": "ask-cell", "document": "c"}, {"type": "cell"}),
    ]
    malformed = [
        {"type": "search", "terms": {"tide": -1.0}, "length": 4.0},
        {"type": "search", "terms": {"tide": 1.0}, "length": 4.0, "count": 101},
        {"type": "ask-cell", "path": [0, 0, 0, 0, 0]},
    ]
    refused = [
        MAP | {"terms": ["tide", "tide", "rare"]},
        MAP | {"frequencies": [4, 2, 1]},
        MAP | {"weights": MAP["weights"][:1]},
        MAP | {"weights": [[0.5, [3], b"\1"], [0.0, [], b""]]},
        MAP | {"outline": MAP["outline"] | {"rows": 51}},
    ]
    return {
        "terms": TERMS,
        "map": {"encoded": packed(MAP), "weights": [{"Tides": 0.5, "salt": 0.1}, {}]},
        "refused": list(map(packed, refused)),
        "catalog": CATALOG,
        "conversation": [{"request": packed(request), "reply": reply} for request, reply in conversation],
        "malformed": list(map(packed, malformed)),
    }


if __name__ == "__main__":
    FILE.write_text(json.dumps(vectors(), indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
