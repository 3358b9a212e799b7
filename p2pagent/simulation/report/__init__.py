"""The report: one HTML page that needs no other file, no script and no network."""

from collections.abc import Iterator, Sequence
from importlib.resources import files

import jinja2

from p2pagent.settings.text import toml_value
from p2pagent.simulation.loading import flattened
from p2pagent.simulation.report.graph import Graph, graph_of
from p2pagent.simulation.report.plots import HEIGHT, WIDTH, Mark, Plot, plot
from p2pagent.simulation.summary import BUSIEST, PER_PEER, Estimate, Point, estimate, short, tables

MOST_DETAILED = 12  # points with plots of their own
_COSTS = {"messages": "Messages sent", "bytes": "Bytes sent", "stored": "Bytes stored"}


def page(name: str, points: Sequence[Point]) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = environment.from_string((files(__package__) / "report.html").read_text("utf-8"))
    return template.render(
        name=name,
        scenario=points[0].scenario,
        keys={key: toml_value(value) for key, value in flattened(points[0].scenario).items()},
        peers=len(points[0].results[0].peers),
        swept=points[0].choice,
        problems=[problem for point in points for problem in point.problems()],
        tables=tables(points),
        sweeps=list(_sweep_plots(points)),
        details=[(point.label, list(_point_plots(point)), _graph(point)) for point in points[:MOST_DETAILED]],
        width=WIDTH,
        height=HEIGHT,
    )


def _mark(x: float, value: Estimate) -> Mark:
    return Mark(x, value.mean, value.margin or 0)


def _sweep_plots(points: Sequence[Point]) -> Iterator[Plot]:
    """Each figure against the first swept key, with a line for each value of the others."""
    if len(points) < 2:
        return
    key = next(iter(points[0].choice))
    values = list(dict.fromkeys(toml_value(point.choice[key]) for point in points))
    plots: dict[str, dict[str, list[Mark]]] = {}
    for point in points:
        others = "".join(f", {short(k)} {toml_value(v)}" for k, v in point.choice.items() if k != key)
        for row, columns in point.estimates().items():
            for column, value in columns.items() if row != "workload" else ():
                is_cost = row in (PER_PEER, BUSIEST)
                title = _COSTS[column] if is_cost else f"{column}, as a ratio" if " / " in row else column
                mark = _mark(values.index(toml_value(point.choice[key])), value)
                plots.setdefault(title, {}).setdefault(row + others, []).append(mark)
    for title, lines in plots.items():
        yield plot(title, short(key), lines, values)


def _point_plots(point: Point) -> Iterator[Plot]:
    for at, curves in enumerate(point.results[0].curves):
        lines = {}
        for line in curves.lines:
            rounds = zip(*(result.curves[at].lines[line] for result in point.results), strict=True)
            lines[line] = [_mark(number, estimate(values)) for number, values in enumerate(rounds, 1)]
        yield plot(curves.title, "round", lines)
    if peers := point.results[0].peers:
        for cost, title in _COSTS.items():
            ranked = sorted((getattr(peer, cost) for peer in peers), reverse=True)
            marks = [Mark(rank, value, 0) for rank, value in enumerate(ranked, 1)]
            yield plot(f"{title} by each peer", "peers, largest first", {"": marks})


def _graph(point: Point) -> Graph | None:
    return graph_of(point.results[0]) if point.results[0].ties else None
