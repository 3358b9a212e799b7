import json

import pytest

from p2pagent.network.wire import Reason, Refused
from tests.personal.make_vectors import FILE

VECTORS = json.loads(FILE.read_text())


@pytest.fixture
def send(make_lab, tmp_path):
    lab = make_lab("owner", "asker")
    owner, asker = lab.people
    (tmp_path / "in").write_text("\n".join(map(json.dumps, VECTORS["bookmarks"])))
    owner.import_file(tmp_path / "in")
    for rule in VECTORS["shared"]:
        owner.share(**rule)
    node = asker.agent.node

    def exchange(body):
        header = node.world.random.randbytes(16), int(node.world.clock()) + 60
        return asker.converse(node.exchange(node.directory.peer(owner.id), *header, bytes.fromhex(body))).hex()

    return exchange


def test_the_conversation_replays(send):
    for step in VECTORS["conversation"]:
        assert send(step["request"]) == step["reply"], step["name"]


@pytest.mark.parametrize("vector", VECTORS["malformed"], ids=lambda vector: vector["name"])
def test_malformed_requests_are_refused(send, vector):
    with pytest.raises(Refused) as refusal:
        send(vector["request"])
    assert refusal.value.reason == Reason.MALFORMED
