import hashlib
import json
from pathlib import Path

import msgpack
import pytest

from p2pagent.network import envelope
from p2pagent.network.changes import Signed
from p2pagent.network.identity import Identity
from p2pagent.network.roster import Roster, decoded_roster
from p2pagent.network.wire import MAX_MESSAGE_BYTES, Reason, Refused, decode, encode
from p2pagent.storage.database import Database
from tests.support.network import dump

VECTORS = Path(__file__).parents[2] / "protocol" / "vectors"
ENVELOPES, ROSTERS = (json.loads((VECTORS / name).read_text()) for name in ("envelopes.json", "rosters.json"))


@pytest.fixture
def recipient(network):
    keys, database = ENVELOPES["recipient"], Database()
    secrets = bytes.fromhex(keys["signing_secret"]), (bytes.fromhex(keys["opening_secret"]),)
    database.set_fact("identity", encode(Identity(keys["id"], *secrets)))
    network.now = ENVELOPES["now"]
    node = network.add("a", database).node
    node.directory.save(decoded_roster(ENVELOPES["group"], bytes.fromhex(ENVELOPES["roster"])))
    secret_hash = hashlib.sha256(bytes.fromhex(ENVELOPES["invitation"])).digest()
    node.store.add_invitation(secret_hash, ENVELOPES["group"], False, network.now + 60)
    return node


@pytest.mark.parametrize("case", ENVELOPES["cases"], ids=lambda case: case["name"])
def test_envelope(recipient, case):
    *earlier, last = map(bytes.fromhex, case["envelopes"])
    for data in earlier:
        recipient.receive(data)
    before = dump(recipient.database)
    if case["outcome"] in list(Reason):
        with pytest.raises(Refused) as refusal:
            recipient.receive(last)
        assert refusal.value.reason == case["outcome"]
        assert dump(recipient.database) == before
    else:
        reply, asked = envelope.parse(recipient.receive(last)), envelope.parse(last).header
        assert reply.is_signed_by(recipient.directory.identity.key)
        assert (reply.header.reply, reply.header.id, reply.header.recipient) == (True, asked.id, asked.sender)
        sender = Identity(asked.sender, bytes(32), (bytes.fromhex(ENVELOPES["senders"][asked.sender]),))
        assert msgpack.unpackb(reply.open(sender))["type"] == case["outcome"]


def test_an_oversized_envelope(recipient):
    with pytest.raises(Refused, match="oversized"):
        recipient.receive(bytes(MAX_MESSAGE_BYTES + 1))


@pytest.mark.parametrize("case", ROSTERS["cases"], ids=lambda case: case["name"])
@pytest.mark.parametrize("direction", [1, -1])
def test_roster(case, direction):
    try:
        roster = Roster(ROSTERS["group"], decode(bytes.fromhex(case["changes"]), list[Signed])[::direction])
        outcome = sorted(member.card.name for member in roster.members.values())
    except Refused as refusal:
        outcome = refusal.reason
    assert outcome == case["members"]
