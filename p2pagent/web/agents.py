"""Everything that `serve` runs."""

from collections.abc import Sequence
from pathlib import Path

from p2pagent.web import library, maps, personal
from p2pagent.web.library import insight
from p2pagent.web.server import Server


def attach(server: Server, follow: Sequence[Path] = ()) -> None:
    service = library.attach(server, follow)
    insight.attach(server, service)
    personal.attach(server)
    maps.attach(server, service)
