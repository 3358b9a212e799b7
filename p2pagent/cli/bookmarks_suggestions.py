"""The `bookmarks` commands that find documents and judge them."""

from itertools import groupby

import click

from p2pagent.cli.bookmarks import bookmarks, folder_argument, open_bookmarks, shown
from p2pagent.cli.output import json_option, print_json, print_table, progress_bar, say

where_option = click.option("--folder", metavar="FOLDER", help="Where it was suggested.  [default: where it fits best]")


@bookmarks.command()
@json_option
def sync(as_json: bool) -> None:
    """Contact the members now. `serve` does this by itself."""
    opened = open_bookmarks()
    with progress_bar("Asking the members"):
        problems, waiting = opened.sync(), len(opened.suggestions())
    if as_json:
        print_json({"problems": {name: each for name, each in problems.items() if each}, "suggestions": waiting})
        return
    for name, problem in problems.items():
        if problem:
            say(f"Could not reach {name}: {problem}.")
    if problems:
        say(f"Suggestions waiting: {waiting:,}.")
    else:
        say("There is nothing to ask: that takes bookmarks, and another member.")


@bookmarks.command()
@folder_argument
@json_option
def suggestions(folder: str, as_json: bool) -> None:
    """List what is suggested for FOLDER and those below it."""
    found = open_bookmarks().suggestions(folder)
    if as_json:
        print_json({"suggestions": found})
        return
    for path, within in groupby(found, key=lambda each: each.folder):
        say(shown(path))
        for each in within:
            sources = (x.member + (f" in {shown(x.folder)}" if x.folder else "") for x in each.sources)
            say(f"  {each.title or each.url}")
            say(f"    {each.url}")
            say(f"    From {', '.join(sources)}. {each.reason}")
    if not found:
        say("No suggestions are waiting; `bookmarks sync` asks the members now.")


@bookmarks.command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@where_option
@click.option("--into", metavar="FOLDER", help="File it in this folder instead.")
def accept(urls: tuple[str, ...], folder: str | None, into: str | None) -> None:
    """Accept suggestions."""
    opened = open_bookmarks()
    for url in urls:
        say(opened.accept(url, folder, into))


@bookmarks.command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@where_option
def reject(urls: tuple[str, ...], folder: str | None) -> None:
    """Reject suggestions. They will not come back, in any folder."""
    opened = open_bookmarks()
    for url in urls:
        say(opened.reject(url, folder))


@bookmarks.command()
@folder_argument
@json_option
def community(folder: str, as_json: bool) -> None:
    """Show who is worth asking about each folder, and how far each is trusted."""
    found = open_bookmarks().community(folder)
    if as_json:
        print_json({"community": found})
    elif found:
        headings = ["folder", "member", "trust", "accepted", "rejected", "their folder", "correlation"]
        rows = []
        for x in found:
            name = x.member if x.in_community else f"{x.member} (outside the community)"
            theirs = "" if x.their_folder is None else shown(x.their_folder)
            rows.append([shown(x.folder), name, x.trust, x.accepted, x.rejected, theirs, x.correlation])
        print_table(headings, rows)
    else:
        say("No member has a matching folder yet.")
