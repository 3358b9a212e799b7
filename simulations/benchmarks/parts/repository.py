"""What a repository manager does: set up, harvest, curate, check, back up, and look at the dashboard."""

import json
import time
from itertools import islice

from p2pagent import Library
from simulations.benchmarks.inputs import Inputs, write_lines
from tests.support import oai
from tests.support.logs import START, line
from tests.support.processes import Agent

USUAL, UNIT = 1000, "documents, with ten visits each"
RECORDS_A_PAGE = 100


def write_log(path, inputs, documents):
    readers, start = 10 * documents // 4, time.time() - START - 30 * 86_400
    with path.open("w") as log:
        for reader in range(readers):
            address = "10.{}.{}.{}".format(*inputs.random.integers(256, size=3))
            for step, page in enumerate(inputs.trail(documents)):
                second = start + 29 * 86_400 * reader / readers + 70 * step
                log.writelines(line(address, second, target) for target in (page, "/site.css"))
    return path


def publish(site, records):
    for first in range(0, len(records), RECORDS_A_PAGE):
        listed = (oai.record(r["document"], r["url"], title=r["title"]) for r in islice(records, first, None))
        token = str(after) if (after := first + RECORDS_A_PAGE) < len(records) else ""
        site.replies[str(first) if first else "/oai"] = oai.page(*islice(listed, RECORDS_A_PAGE), token=token)


def run(timer, folder, stack, size, seed):
    inputs, site = Inputs(max(size // 200, 2), seed), stack.enter_context(oai.Site())
    publish(site, records := list(inputs.records(size, site=site.address)))
    catalog, log = write_lines(folder / "catalog.jsonl", records), write_log(folder / "access.log", inputs, size)

    new = Agent(folder / "new")
    timer.command(new, "init", "--url", site.address, "--log", log, "--proxy", "nginx", "--systemd")
    timer.command(new, "catalog harvest", f"{site.address}/oai")

    agent = Agent(folder / "home", site_url=site.address, tune_days=0.0)
    timer.command(agent, "catalog import", catalog)
    with Library(agent.home) as library:
        timer.call(library.import_catalog, catalog, remark="again")
        _calls(timer, library, folder, log)
    timer.command(agent, "catalog hide", "/items/3")
    timer.command(agent, "catalog pin", "/items/1", "/items/9")
    timer.command(agent, "prepare")
    timer.command(agent, "settings")
    timer.command(agent, "doctor", log)
    timer.command(agent, "backup", folder / "backup")
    timer.command(agent, "restore", folder / "backup")

    stack.callback(agent.stop)
    timer.serve(agent)
    _requests(timer, agent, site, records[5]["title"].split()[0])


def _calls(timer, library, folder, log):
    timer.call(library.learn, log)
    timer.call(library.prepare)
    timer.call(library.snapshot, again=True)
    timer.call(library.knows, "/items/1", again=True)
    timer.call(library.count_uncatalogued, again=True)
    timer.call(library.status, again=True)
    timer.call(library.top)
    timer.call(library.similar, "/items/1", again=True)
    timer.call(library.clusters)
    timer.call(library.export, folder / "rows.csv")
    timer.call(library.gather_rows, remark="with no peer")
    timer.call(library.evaluate)
    timer.call(library.tune)
    timer.call(library.undo_tuning)


def _requests(timer, agent, site, word):
    for route in ("/health", "/ready", "/openapi.json", "/widget.js", "/v1/top", "/v1/similar", "/v1/clusters"):
        timer.request(agent, f"GET {route}", public=True, document="/items/1")
    shown = timer.request(agent, "GET /v1/widget", public=True, document="/items/1", trail=["/items/2", "/items/4"])
    beacon = {"url": f"{site.address}/items/1", "ticket": json.loads(shown)["ticket"]}
    for route in ("/metrics", "/library", "/library/dashboard.css", "/library/document"):
        timer.request(agent, f"GET {route}", document="/items/1")
    timer.request(agent, "GET /static/{file}", file="base.css")
    timer.request(agent, "GET /library/document, searching titles", document=word)
    timer.request(agent, "POST /library/curate", action="pin", document="/items/2", result="/items/8")
    visits = [{"reader": str(number // 4), "document": f"/items/{number}"} for number in range(100)]
    timer.request(agent, "POST /v1/visits, 100 of them", body={"visits": visits})
    timer.request(agent, "POST /v1/beacon", public=True, body=beacon)
