import shlex
from pathlib import Path
from typing import Any

import click

from p2pagent.cli.library import open_library
from p2pagent.cli.output import json_option, print_json, progress_bar, say

_INSTALL = {
    "nginx": "Copy {} to /etc/nginx/snippets/, include it in the site's server block, and reload nginx.",
    "apache": "Copy {} to /etc/apache2/, Include it in the site's VirtualHost, and reload Apache.",
    "caddy": "Copy the lines of {} into the site's block, and reload Caddy.",
    "systemd": "Copy {} to /etc/systemd/system/, and run `systemctl enable --now p2pagent`.",
}


@click.command()
@click.option("--url", required=True, help="The repository's address.")
@click.option(
    "--preset", default="", help="dspace6, dspace7, eprints, invenio, ojs, dataverse, static, or a .toml file."
)
@click.option("--log", "logs", multiple=True, type=Path, metavar="FILE", help="An access log for `serve` to follow.")
@click.option("--name", help="What peers and their readers see this repository called.")
@click.option("--catalog", "catalog_url", metavar="URL", help="The OAI-PMH address or sitemap, if not the usual one.")
@click.option("--port", type=int, help="The agent's public port.")
@click.option("--prefix", help="The path under which the site passes requests on.  [default: as before, or /p2pagent]")
@click.option(
    "--proxy", type=click.Choice(["nginx", "apache", "caddy"], case_sensitive=False), help="Write its snippet."
)
@click.option("--systemd", is_flag=True, help="Write a hardened unit.")
@json_option
@click.pass_obj
def init(home: str | None, /, proxy: str | None, systemd: bool, as_json: bool, **given: Any) -> None:
    """Set the agent up beside a repository, and say what is left to do."""
    from p2pagent.api.setup import set_up

    done = set_up(home, snippets=[kind for kind in (proxy, "systemd" * systemd) if kind], **given)
    if as_json:
        print_json(done)
        return
    program = "p2pagent" + (f" --home {shlex.quote(home)}" if home else "")
    catalog_url = done.settings.get("catalog_url")
    steps = [
        [
            f"Fetch the catalogue{f' from {catalog_url}' if catalog_url else ''}:",
            f"{program} catalog harvest{' URL' * (not catalog_url)}",
        ],
        ["Learn from old logs:", f"{program} learn {shlex.quote(str(next(iter(given['logs']), 'access.log')))}*"],
        [
            _INSTALL[proxy].format(done.files[proxy])
            if proxy
            else "Have the web server pass requests on: --proxy writes a snippet."
        ],
        [_INSTALL["systemd"].format(done.files["systemd"])] if systemd else ["Start the agent:", f"{program} serve"],
        [f"Add this tag. {done.script_place}", done.script_tag],
        ["Check it all:", f"{program} doctor"],
    ]
    say(f"Wrote {', '.join(done.settings)} to {done.settings_file}.")
    for number, (text, *lines) in enumerate(steps, 1):
        say()
        say(f"{number}. {text}")
        for line in lines:
            say(f"     {line}")


@click.command()
@click.argument("logs", nargs=-1, type=Path, metavar="[LOG]...")
@json_option
def doctor(logs: tuple[Path, ...], as_json: bool) -> None:
    """Check the installation, and say how to fix what is wrong. Exits with 1 if there is a fault."""
    from p2pagent.api.doctor import examine

    with progress_bar("Checking"):
        findings = examine(open_library(), logs)
    if as_json:
        print_json({"findings": findings})
    for found in [] if as_json else findings:
        say(f"{found.level:8} {found.check + ':':12} {found.finding}")
        for line in found.fix.splitlines():
            say(f"{'':22}{line}")
    if any(found.level == "fault" for found in findings):
        raise SystemExit(1)


@click.command()
@click.argument("file", type=Path)
def backup(file: Path) -> None:
    """Write the agent's state, keys and settings to a new file, also while it serves."""
    from p2pagent.api.backup import back_up

    with progress_bar("Backing up"):
        back_up(open_library().home, file)
    say(f"Wrote {file}. It holds the agent's keys and readers' trails, so keep it private.")


@click.command()
@click.argument("file", type=Path)
def restore(file: Path) -> None:
    """Go back to a backup, also while the agent serves."""
    from p2pagent.api import backup

    with progress_bar("Restoring"):
        replaced = backup.restore(open_library().home, file)
    say(f"Restored {file}.")
    if replaced:
        say(f"What it replaced is in {replaced}; delete that once you are sure.")


COMMANDS = [init, doctor, backup, restore]
