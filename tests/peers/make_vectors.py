"""Writes protocol/vectors/envelopes.json and rosters.json: `python tests/peers/make_vectors.py`.

It follows the specification and imports nothing from p2pagent, so the vectors check one against the other.
"""

import base64
import hashlib
import json
from pathlib import Path

from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from msgpack import packb

NOW = 1_800_000_000
DAY = 86_400
SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
CONTEXT = b"p2pagent envelope\0"


def sha256(data):
    return hashlib.sha256(data).digest()


def short_id(data):
    return base64.b32encode(sha256(data)[:10]).decode().lower()


class Party:
    def __init__(self, name):
        self.signer = Ed25519PrivateKey.from_private_bytes(sha256(f"{name} signs".encode()))
        self.opener = X25519PrivateKey.from_private_bytes(sha256(f"{name} opens".encode()))
        key, encryption_key = (secret.public_key().public_bytes_raw() for secret in (self.signer, self.opener))
        self.id = short_id(key)
        self.card = {"id": self.id, "key": key, "encryption_key": encryption_key, "name": name, "kind": "library"}

    def change(self, group, clock, **change):
        content = packb({"group": group, "author": self.id, "clock": clock, "change": change})
        return [content, self.signer.sign(b"p2pagent roster\0" + content)]


A, B, GONE, STRANGER = map(Party, ("a", "b", "gone", "stranger"))
FOUNDING = A.change("", 0, type="found", name="Example", nonce=bytes(16), card=A.card)
GROUP = short_id(FOUNDING[0])
ADMIT_B, ADMIT_GONE = (
    A.change(GROUP, 1, type="admit", card=B.card),
    A.change(GROUP, 2, type="admit", card=GONE.card, admin=True),
)
REMOVAL = A.change(GROUP, 3, type="remove", member=GONE.id)
ROSTER = [FOUNDING, ADMIT_B, ADMIT_GONE, REMOVAL]
DIGEST = sha256(b"".join(sha256(content) for content, _ in ROSTER))
INVITATION = bytes(range(16))


def envelope(body, sender=B, signer=None, version=1, sealed_to=A, **header):
    body = body if isinstance(body, bytes) else packb(body)
    usual = {"group": GROUP, "sender": sender.id, "recipient": A.id, "id": sha256(body)[:16], "expires": NOW + 3600}
    header = packb(usual | header)
    sealed = SUITE.encrypt(body, sealed_to.opener.public_key(), CONTEXT + header)
    return packb([version, header, sealed, (signer or sender).signer.sign(CONTEXT + header + sealed)])


def envelopes():
    token = bytes(16)
    redeem = {"type": "redeem", "claims": [[token, NOW - 5]]}
    once = envelope(redeem)

    def trace(*visit):
        return envelope({"type": "trace", "visits": [[token, *visit]]})

    def join(secret):
        return envelope({"type": "join", "secret": secret, "card": STRANGER.card}, STRANGER)

    return [
        ("a claim", "done", [once]),
        ("handles", "done", [envelope({"type": "handles", "handles": [[token, B.id, token, 20, 0, DAY]]})]),
        ("a trace", "done", [trace(12.5, "/items/7", "download", None)]),
        ("a request for rows", "rows", [envelope({"type": "ask-rows"})]),
        ("a request for related documents", "related", [envelope({"type": "ask-related", "urls": []})]),
        ("a roster's digest", "roster", [envelope({"type": "roster", "digest": DIGEST})]),
        ("an invited newcomer", "roster", [join(INVITATION)]),
        ("an unknown field", "done", [envelope(redeem | {"later": 1})]),
        ("relayed, with a fortnight to live", "done", [envelope(redeem, expires=NOW + 14 * DAY)]),
        ("the same twice", "replayed", [once, once]),
        ("not msgpack", "malformed", [b"\xc1"]),
        ("cut short", "malformed", [once[:-1]]),
        ("a later version", "version", [envelope(redeem, version=2)]),
        ("an empty signature", "forged", [once[:-66] + b"\xc4\x00"]),
        ("signed by someone else", "forged", [envelope(redeem, signer=STRANGER)]),
        ("altered", "forged", [once[:-70] + bytes([once[-70] ^ 1]) + once[-69:]]),
        ("sealed to someone else", "forged", [envelope(redeem, sealed_to=B)]),
        ("addressed to someone else", "misaddressed", [envelope(redeem, recipient=GONE.id)]),
        ("a reply sent as a request", "misaddressed", [envelope(redeem, reply=True)]),
        ("expired", "expired", [envelope(redeem, expires=NOW)]),
        ("expiring too late", "expired", [envelope(redeem, expires=NOW + 15 * DAY)]),
        ("from a stranger", "stranger", [envelope(redeem, STRANGER)]),
        ("for another group", "stranger", [envelope(redeem, group=STRANGER.id)]),
        ("from a removed member", "removed", [envelope(redeem, GONE)]),
        ("a newcomer with no invitation", "denied", [join(token)]),
        (
            "a stranger who admits itself",
            "stranger",
            [envelope({"type": "roster", "digest": DIGEST, "changes": [self_admission(STRANGER)]}, STRANGER)],
        ),
        ("an unknown type", "unsupported", [envelope({"type": "novelty"})]),
        ("a negative time in a trace", "malformed", [trace(-1, "/items/7", "view", None)]),
        ("a rating that is not a number", "malformed", [trace(1, "/items/7", "rate", float("nan"))]),
        ("a document id over the limit", "malformed", [trace(1, "x" * 1001, "view", None)]),
        ("deep nesting", "malformed", [envelope(b"\x82\xa1x" + b"\x91" * 3000 + b"\xc0\xa4type\xa6redeem")]),
    ]


def self_admission(party):
    return party.change(GROUP, 4, type="admit", card=party.card)


def rosters():
    by_gone = GONE.change(GROUP, 3, type="admit", card=STRANGER.card)
    honouring = A.change(GROUP, 4, type="remove", member=GONE.id, honours=[sha256(by_gone[0])])
    again = A.change(GROUP, 4, type="admit", card=GONE.card, overrules=[sha256(REMOVAL[0])])
    plain_http = STRANGER.card | {"address": "http://repository.example"}

    def admission(clock):
        return A.change(GROUP, clock, type="admit", card=STRANGER.card)

    return [
        ("founded, two admitted, one removed", ROSTER, ["a", "b"]),
        (
            "an admission by an ordinary member",
            [*ROSTER, B.change(GROUP, 4, type="admit", card=STRANGER.card)],
            ["a", "b"],
        ),
        ("a removal by an ordinary member", [*ROSTER, B.change(GROUP, 4, type="remove", member=A.id)], ["a", "b"]),
        ("an admission concurrent with its author's removal", [*ROSTER, by_gone], ["a", "b"]),
        ("an admission that the removal honours", [*ROSTER[:3], by_gone, honouring], ["a", "b", "stranger"]),
        (
            "admitted again, unaware of the removal",
            [*ROSTER, A.change(GROUP, 4, type="admit", card=GONE.card)],
            ["a", "b"],
        ),
        ("admitted again, overruling the removal", [*ROSTER, again], ["a", "b", "gone"]),
        (
            "a member renames itself",
            [*ROSTER, B.change(GROUP, 4, type="update", card=B.card | {"name": "c"})],
            ["a", "c"],
        ),
        (
            "a member renames another",
            [*ROSTER, B.change(GROUP, 4, type="update", card=A.card | {"name": "c"})],
            ["a", "b"],
        ),
        ("an administrator's longest leap", [*ROSTER, admission(3 + 2**33)], ["a", "b", "stranger"]),
        ("an administrator leaps too far", [*ROSTER, admission(4 + 2**33)], ["a", "b"]),
        ("a member's longest leap", [*ROSTER, B.change(GROUP, 1003, type="leave")], ["a"]),
        ("a member leaps too far", [*ROSTER, B.change(GROUP, 1004, type="leave")], ["a", "b"]),
        ("a change for another group", [*ROSTER, A.change(B.id, 4, type="admit", card=STRANGER.card)], ["a", "b"]),
        ("a wrong signature", [FOUNDING, [ADMIT_B[0], REMOVAL[1]]], ["a"]),
        ("plain HTTP beyond loopback", [*ROSTER, A.change(GROUP, 4, type="admit", card=plain_http)], "malformed"),
    ]


def write(name, content):
    file = Path(__file__).parents[2] / "protocol" / "vectors" / name
    file.write_text(json.dumps(content, indent=1, default=bytes.hex) + "\n")


if __name__ == "__main__":
    recipient = {
        "id": A.id,
        "signing_secret": A.signer.private_bytes_raw(),
        "opening_secret": A.opener.private_bytes_raw(),
    }
    given = {"now": NOW, "group": GROUP, "roster": packb(ROSTER), "invitation": INVITATION, "recipient": recipient}
    given["senders"] = {party.id: party.opener.private_bytes_raw() for party in (B, STRANGER)}
    cases = [{"name": name, "outcome": outcome, "envelopes": sent} for name, outcome, sent in envelopes()]
    write("envelopes.json", given | {"cases": cases})
    cases = [{"name": name, "members": members, "changes": packb(changes)} for name, changes, members in rosters()]
    write("rosters.json", {"group": GROUP, "cases": cases})
