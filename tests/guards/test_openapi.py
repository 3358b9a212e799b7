"""Schemathesis sends what the description allows and what it forbids, and compares each answer with it."""

import json
import os
import subprocess
import sys

import pytest

from p2pagent.network.transport import CONTENT_TYPE
from tests.guards.samples import CATALOGUES
from tests.support.logs import trails

pytestmark = pytest.mark.slow

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
CHECKS += ",negative_data_rejection,ignored_auth"


def test_answers_are_as_described(agents, tmp_path):
    agent = agents("a", site_url="https://r.example", writes_per_minute=100_000)
    (tmp_path / "catalogue").write_text(CATALOGUES[0] + '{"document": "/b", "title": "Bees", "text": "salt"}')
    (tmp_path / "log").write_text("".join(trails(range(3), "/a", "/b")))
    for words in (("catalog", "import", tmp_path / "catalogue"), ("learn", tmp_path / "log"), ("map", "build")):
        agent.run(*words)
    agent.start()
    for address, is_owners in ((agent.address, False), (agent.owner_address, True)):
        described = agent.get("/openapi.json")
        for path, calls in list(described["paths"].items()):
            (call,) = calls.values()
            if bool(call.pop("servers", None)) != is_owners:  # so that each call goes to this agent's own port
                del described["paths"][path]
        (tmp_path / "openapi.json").write_text(
            json.dumps(described).replace(CONTENT_TYPE, "application/octet-stream")
        )  # which it can send
        options = f"--url {address} --checks {CHECKS} --max-redirects 0 --seed 1 --generation-database none"
        options += f" --max-examples {os.environ.get('EXAMPLES', 5)} --phases examples,coverage,fuzzing"
        token = ["--header", f"Authorization: Bearer {agent.token}"] * is_owners
        command = [sys.executable, "-m", "schemathesis.cli", "run", "openapi.json", *options.split(), *token]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        print(done.stdout)
        assert done.returncode == 0 and f"Tested: {len(described['paths'])}" in done.stdout, done.stderr
