"""The `bookmarks` commands that follow other programs, read pages and tidy up."""

import time
from contextlib import suppress
from pathlib import Path

import click

from p2pagent.cli.bookmarks import bookmarks, folder_argument, open_bookmarks
from p2pagent.cli.output import date_and_time, json_option, print_file, print_json, print_table, progress_bar, say

SHOWN_LINKS = 5  # of a proposed folder


@bookmarks.command()
@click.argument("path", required=False, type=Path)
@click.option("--into", metavar="FOLDER", help="Where its folders go.  [default: the top, or under its name]")
@click.option("--once", is_flag=True, help="Read it now and stop. `serve` and `sync` go on following it.")
@click.option("--trust", is_flag=True, help="Links that vanished all at once were really deleted.")
def watch(path: Path | None, into: str | None, once: bool, trust: bool) -> None:
    """Follow your browsers' bookmarks and Zotero library, or the file or profile at PATH. They are only ever read."""
    from p2pagent.personal.agent import WATCH_SECONDS

    opened = open_bookmarks()
    with progress_bar("Reading"):
        lines = opened.watch(path, into) + opened.catch_up(at_once=True, trusting=trust)
    for line in lines or ["Nothing has changed."]:
        say(line)
    if once:
        click.get_current_context().exit(any(source.problem for source in opened.sources()))
    say(f"Following {', '.join(source.name for source in opened.sources())}. Ctrl-C stops.")
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(WATCH_SECONDS)
            for line in opened.catch_up():
                say(line)


@bookmarks.command()
@click.argument("source")
def unwatch(source: str) -> None:
    """Stop following a SOURCE, by its name or path. Its links stay."""
    say(open_bookmarks().unwatch(source))


@bookmarks.command()
@json_option
def sources(as_json: bool) -> None:
    """List the files that are followed."""
    found = open_bookmarks().sources()
    if as_json:
        print_json({"sources": found})
    elif found:
        rows = [(x.name, x.path, x.links, date_and_time(x.read), x.problem) for x in found]
        print_table(["name", "file", "links", "read", "problem"], rows)
    else:
        say("Nothing is followed; `bookmarks watch` finds your browsers and Zotero.")


@bookmarks.command()
@folder_argument
def feed(folder: str) -> None:
    """Print the suggestions for FOLDER and below as an Atom feed."""
    print_file(open_bookmarks().feed(folder))


@bookmarks.command()
@folder_argument
@click.option("--again", is_flag=True, help="Also those that were read before.")
@click.option("--allow-private", is_flag=True, help="Also those on this computer or its private network.")
@json_option
def fetch(folder: str, again: bool, allow_private: bool, as_json: bool) -> None:
    """Read the pages in FOLDER and below for their keywords and links. Each site sees the request."""
    with progress_bar("Reading pages") as progress:
        fetched = open_bookmarks().fetch(folder, again=again, allow_private=allow_private, progress=progress)
    if as_json:
        print_json(fetched._asdict())
        return
    for address, problem in fetched.problems.items():
        say(f"Could not read {address}: {problem}.")
    say(f"Pages read: {fetched.read:,}.")


@bookmarks.command()
@click.argument("folder", required=False)
@click.option("--accept", multiple=True, metavar="ID", help="Carry out a proposal, or `all`. May be repeated.")
@click.option("--name", help="What to call the accepted folder instead.")
@click.option("--reject", multiple=True, metavar="ID", help="Turn a proposal down for good. May be repeated.")
@json_option
def organise(
    folder: str | None, accept: tuple[str, ...], name: str | None, reject: tuple[str, ...], as_json: bool
) -> None:
    """Propose folders for a pile of links, and point out duplicates and misfiled ones. With FOLDER, split that."""
    opened = open_bookmarks()
    for each in reject:
        say(opened.reject_proposal(each))
    for each in [x.id for x in opened.proposals()] if "all" in accept else accept:
        say(opened.accept_proposal(each, name if "all" not in accept else None))
    if accept or reject:
        return
    with progress_bar("Looking over the links"):
        proposals = opened.organise(folder)
    if as_json:
        print_json({"proposals": proposals})
        return
    for proposal in proposals:
        say(f"{proposal.id}  {proposal.sentence}")
        for link in proposal.bookmarks[:SHOWN_LINKS] if proposal.kind == "folder" else ():
            say(f"          {link.title or link.url}")
    say("Answer with --accept ID or --reject ID." if proposals else "There is nothing to propose.")
