from typing import TYPE_CHECKING

import click

from p2pagent.cli.output import print_table, say

if TYPE_CHECKING:
    from p2pagent.simulation.demo.running import Demo


@click.command()
@click.option("--once", is_flag=True, help="Show what the agents learned, then stop instead of serving on.")
def demo(once: bool) -> None:
    """Run a small group on this machine, on made-up data."""
    from p2pagent.simulation.demo.running import running_demo
    from p2pagent.web.running import run_until_stopped

    say("Starting a demo. Its repositories, papers, readers and colleagues are all made up.")
    run_until_stopped(running_demo(), lambda running: _describe(running, once), wait=not once)


def _describe(running: "Demo", once: bool) -> None:
    first = running.libraries[0]
    paper = first.site.papers[0]
    say()
    say(f'The agent of {first.site.name} has learned what belongs with "{paper.title}":')
    say()
    print_table([], ([" ", result.title, result.peer or first.site.name] for result in first.related(paper.path)))
    if once:
        return
    say()
    sites = [each.site for each in running.libraries]
    print_table(["repository", "site", "agent"], ([site.name, site.address, site.agent_address] for site in sites))
    say()
    say(f"Open {first.site.address}{paper.path}, follow a link to another site, and come back.")
    say("Here one reader is enough to make an association; a real agent waits for two.")
    say(f"The map of all three is at {first.site.agent_address}/map, and on each site's front page.")
    say()
    print_table(["colleague", "page, with suggestions waiting"], running.colleagues.items())
    say()
    say("Ctrl-C stops the demo.")


COMMANDS = [demo]
