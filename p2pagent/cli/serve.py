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

    opened = Home(home, **({} if port is None else {"port": port}))
    if logs:
        from p2pagent.logs.sources import check_access_logs

        check_access_logs(logs, opened.settings)
    run_until_stopped(serving(opened, [partial(agents.attach, follow=logs)]), _say_where)


def _say_where(server: "Server") -> None:
    say(f"Public: {server.home.settings.serving.reached_at}")
    say(f"Yours:  {server.owner_link}")


COMMANDS = [serve]
