"""Writes protocol/vectors/folders.json: python -m tests.personal.make_vectors

Digests are worked out here with plain msgpack and SHA-256, as the specification says, not by the agent's code.
"""

import hashlib
import json
from pathlib import Path

import msgpack

FILE = Path(__file__).parents[2] / "protocol/vectors/folders.json"

HONEY = {"url": "https://bees.example/honey", "title": "Honey", "keywords": ["hive"]}
COMET = {"url": "10.1234/comet", "title": "Comets", "description": "Orbits"}
BEES = {"path": ["Bees"], "documents": [HONEY], "writable": True, "open": True}
SKY = {"path": ["Sky"], "documents": [COMET], "open": True}


def digest(value):
    return hashlib.sha256(msgpack.packb(value)).digest()[:16]


def message(kind, **fields):
    return {"type": kind, **fields}


CONVERSATION = {
    "a folder that holds the same document matches fully": (
        message(
            "ask-folders", questions=[{"path": ["Mine"], "documents": [{"url": "http://www.bees.example/honey/"}]}]
        ),
        message("folders", answers=[{"matches": [{"path": ["Bees"], "correlation": 1.0, "fit": 1.0}]}]),
    ),
    "a private folder matches nothing": (
        message("ask-folders", questions=[{"path": ["Diary"], "documents": [{"url": "https://diary.test/x"}]}]),
        message("folders", answers=[{}]),
    ),
    "one folder is fetched": (message("fetch-pages", want=[digest(["Bees"])]), message("pages", pages=[BEES])),
    "a private folder cannot be fetched": (message("fetch-pages", want=[digest(["Diary"])]), message("pages")),
    "a pull brings what is lacking and names what is gone": (
        message("fetch-pages", have=[digest(BEES), bytes(16)], everything=True),
        message("pages", pages=[SKY], gone=[bytes(16)]),
    ),
    "a notice": (message("folders-changed", new_folders=True), message("done")),
    "adding needs the right to modify": (message("add-link", path=["Sky"], document=HONEY), message("added")),
    "only web addresses are added": (
        message("add-link", path=["Bees"], document={"url": "javascript:1"}),
        message("added"),
    ),
    "adding": (message("add-link", path=["Bees"], document=COMET), message("added", accepted=True)),
    "a subscription": (message("subscribe-pages", name=bytes(16), everything=True), message("done")),
    "pages that no one subscribed to": (
        message("posted-pages", subscription=bytes(16), serial=1, current=[digest(SKY)], pages=[SKY]),
        message("done"),
    ),
    "an empty mailbox": (message("collect"), message("mail")),
}

MALFORMED = {
    "too many questions": message("ask-folders", questions=[{"path": []}] * 101),
    "a path too deep": message("ask-folders", questions=[{"path": ["a"] * 33}]),
    "an empty name": message("add-link", path=[""], document=HONEY),
    "a title too long": message("add-link", path=["Bees"], document={**HONEY, "title": "x" * 301}),
    "a document with no address": message("add-link", path=["Bees"], document={"title": "x"}),
    "a short digest": message("fetch-pages", have=[bytes(15)]),
    "a subscription with no name": message("subscribe-pages", everything=True),
    "a deposit that is no envelope": message("deposit", envelope=b"text"),
}


def vectors():
    return {
        "about": "Bodies in hex. The answerer holds `bookmarks`, and gives the whole group the rights in `shared`.",
        "bookmarks": [
            {"folder": ["Private", "Bees"], **HONEY},
            {"folder": ["Sky"], **COMET},
            {"folder": ["Diary"], "url": "https://diary.test/x"},
        ],
        "shared": [{"folder": ["Private", "Bees"], "right": "modify"}, {"folder": ["Sky"], "right": "read"}],
        "conversation": [
            {"name": name, "request": msgpack.packb(request).hex(), "reply": msgpack.packb(reply).hex()}
            for name, (request, reply) in CONVERSATION.items()
        ],
        "malformed": [{"name": name, "request": msgpack.packb(body).hex()} for name, body in MALFORMED.items()],
    }


if __name__ == "__main__":
    FILE.write_text(json.dumps(vectors(), indent=1) + "\n")
