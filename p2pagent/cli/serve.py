from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from p2pagent.cli.output import say

if TYPE_CHECKING:
    from p2pagent.web.server import Server


@click.command()
@click.option("--port", type=int, help="The public port.  [default: the setting port]")
@click.option("--follow", "logs", metavar="LOG", multiple=True, type=Path, help="Learn from this log as it grows.")
@click.pass_obj
def serve(home: str | None, port: int | None, logs: tuple[Path, ...]) -> None:
    """Answer readers and peers until stopped."""
    from p2pagent.storage.home import Home
    from p2pagent.web import agents
    from p2pagent.web.running import run_until_stopped
    from p2pagent.web.server import serving

    again = True
    while again:
        opened = Home(home, **({} if port is None else {"port": port}))
        if follow := logs or tuple(map(Path, opened.settings.logs.follow)):
            from p2pagent.logs.sources import check_access_logs

            check_access_logs(follow, opened.settings)
        service = serving(opened, [partial(agents.attach, follow=follow)])
        again = run_until_stopped(service, _say_where, outdated=lambda server: server.restored)


def _say_where(server: "Server") -> None:
    settings = server.home.settings
    say(f"Public:    {settings.serving.reached_at if settings.personal.open_port else 'no open port'}")
    say(f"Yours:     {server.owner_link}")
    say(f"Dashboard: {server.owner_address}/library?token={server.token}")


COMMANDS = [serve]
