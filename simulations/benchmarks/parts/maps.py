"""A library's map, and the map of maps that it makes with a member a quarter of its size."""

from p2pagent import Maps
from simulations.benchmarks.inputs import Inputs, write_lines
from tests.support.processes import Agent, form_group

USUAL, UNIT = 2000, "documents of 150 words"


def run(timer, folder, stack, size, seed):
    inputs = Inputs(max(size // 200, 2), seed)
    agent, member = (Agent(folder / name, name=name, site_url=f"https://{name}.example") for name in ("own", "member"))
    for each, count in ((agent, size), (member, size // 4)):
        each.run("catalog", "import", write_lines(folder / "catalog.jsonl", inputs.records(count)))
        stack.callback(each.stop)
    member.run("map", "build")
    form_group(member.start(), agent)
    words = inputs.topic_name(1)

    timer.command(agent, "map build")
    timer.command(agent, "map show")
    timer.command(agent, "map export", folder / "map.svg")
    timer.command(agent, "map group")
    timer.command(agent, "search", words)
    timer.command(agent, "map remove")
    with Maps(agent.home) as maps:
        timer.call(maps.build)
        for method in (maps.map, maps.chart, maps.atlas, maps.group_map):
            timer.call(method, again=True)
        timer.call(maps.locate, "/items/1", again=True)
        assert timer.call(maps.search, words, again=True).results

        timer.serve(agent)
        for route in ("/map", "/map.svg", "/v1/map", "/map.css", "/map.js"):
            timer.request(agent, f"GET {route}", public=True)
        timer.request(agent, "GET /map, a document's cell", public=True, document="/items/1")
        timer.request(agent, "GET /map, a search", public=True, q=words)
        timer.request(agent, "GET /v1/search", public=True, q=words)
        timer.request(agent, "POST /map")
        timer.call(maps.remove)
