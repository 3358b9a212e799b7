"""`bookmarks`, and its commands for the owner's own collection."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from p2pagent.cli.output import date_and_time, json_option, print_file, print_json, print_table, progress_bar, say
from p2pagent.errors import UserError

if TYPE_CHECKING:
    from p2pagent.api.bookmarks import Bookmarks

FORMATS = ["html", "xbel", "bib", "ris", "json", "jsonl"]

folder_argument = click.argument("folder", default="/")
from_option = click.option("--folder", metavar="FOLDER", help="Which folder, if the link is in several.")
title_option = click.option("--title", default="", help="The page's title.")
description_option = click.option("--description", default="", help="What the page is about.")


def open_bookmarks() -> "Bookmarks":
    from p2pagent.api.bookmarks import Bookmarks

    context = click.get_current_context()
    return context.with_resource(Bookmarks(context.obj))


def shown(path: tuple[str, ...]) -> str:
    from p2pagent.folders.document import path_text

    return path_text(path)


def write_output(path: Path, content: bytes, mode: str) -> None:
    try:
        with path.open(mode) as file:
            file.write(content)
    except FileExistsError:
        raise UserError(f"{path} exists already; give another name, or --force.") from None
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None


@click.group()
def bookmarks() -> None:
    """Keep your folders, and get colleagues' documents suggested in them.

    A FOLDER is written A/B, and / is the top.
    """


@bookmarks.command("import")
@click.argument("file", type=Path)
@json_option
def import_(file: Path, as_json: bool) -> None:
    """Add the links of a browser's, service's or reference manager's file, with their folders."""
    with progress_bar("Importing and learning"):
        imported = open_bookmarks().import_file(file)
    if as_json:
        print_json(imported._asdict())
    else:
        say(str(imported))


@bookmarks.command()
@click.argument("file", required=False, type=Path)
@click.option("--format", "kind", type=click.Choice(FORMATS), help="json is CSL-JSON.  [default: by FILE, or html]")
@click.option("--folder", metavar="FOLDER", default="/", help="Only this folder and those below it.")
@click.option("--accepted", is_flag=True, help="Only the suggestions that you accepted.")
@click.option("--force", is_flag=True, help="Overwrite FILE if it exists.")
def export(file: Path | None, kind: str | None, folder: str, accepted: bool, force: bool) -> None:
    """Write bookmarks to FILE, or print them."""
    opened, ending = open_bookmarks(), file.suffix.lower()[1:] if file else ""
    content = opened.export(kind or (ending if ending in FORMATS else "html"), folder, accepted=accepted)
    if file and str(file.resolve()) in (source.path for source in opened.sources()):
        raise UserError(f"{file} is being followed, and so is only ever read; give another name.")
    if file:
        write_output(file, content.encode(), "wb" if force else "xb")
    else:
        print_file(content)


@bookmarks.command("list")
@folder_argument
@json_option
def list_(folder: str, as_json: bool) -> None:
    """List the links in FOLDER and below."""
    links = open_bookmarks().links(folder)
    if as_json:
        print_json({"bookmarks": links})
    elif links:
        from itertools import groupby

        for path, within in groupby(links, key=lambda link: link.folder):
            say(shown(path))
            for link in within:
                say(f"  {link.title}  {link.url}" if link.title else f"  {link.url}")
    else:
        say("There are no bookmarks here; `bookmarks import` reads a browser's export.")


@bookmarks.command()
@json_option
def folders(as_json: bool) -> None:
    """List the folders, with their links, waiting suggestions and rules."""
    listed = open_bookmarks().folders()
    if as_json:
        print_json({"folders": listed})
    else:
        rows = [(shown(each.folder), each.links, each.suggestions, "; ".join(each.rules)) for each in listed]
        print_table(["folder", "links", "suggestions", "rules"], rows)


@bookmarks.command()
@click.argument("url")
@title_option
@description_option
@click.option("-n", "count", type=click.IntRange(1), default=5, show_default=True, help="How many folders.")
@json_option
def classify(url: str, title: str, description: str, count: int, as_json: bool) -> None:
    """Say where a link belongs. The page is not fetched, so a title helps."""
    guesses = open_bookmarks().classify(url, title, description)[:count]
    if as_json:
        print_json({"folders": guesses})
    elif guesses:
        print_table(["folder", "score"], [(shown(guess.folder), round(guess.score, 2)) for guess in guesses])
    else:
        say("No folder holds anything like it.")


@bookmarks.command()
@click.argument("url")
@click.option("--folder", metavar="FOLDER", help="Where it goes.  [default: where `classify` puts it]")
@title_option
@description_option
@click.option("--keyword", "keywords", multiple=True, help="May be repeated.")
def add(url: str, folder: str | None, title: str, description: str, keywords: tuple[str, ...]) -> None:
    """Add a link, by its URL or DOI."""
    say(open_bookmarks().add(url, folder, title, description, keywords))


@bookmarks.command()
@click.argument("url")
@click.argument("to")
@from_option
def move(url: str, to: str, folder: str | None) -> None:
    """Move a link to the folder TO."""
    say(open_bookmarks().move(url, to, folder))


@bookmarks.command()
@click.argument("url")
@click.argument("title")
@from_option
def rename(url: str, title: str, folder: str | None) -> None:
    """Give a link another title."""
    say(open_bookmarks().rename(url, title, folder))


@bookmarks.command()
@click.argument("url")
@click.option("--folder", metavar="FOLDER", help="Only from this folder.  [default: from all]")
def delete(url: str, folder: str | None) -> None:
    """Delete a link. It will not be suggested again."""
    say(open_bookmarks().delete(url, folder))


@bookmarks.command("add-folder")
@click.argument("folder")
def add_folder(folder: str) -> None:
    """Create a folder. Its name alone is enough for first suggestions."""
    say(open_bookmarks().add_folder(folder))


@bookmarks.command("move-folder")
@click.argument("folder")
@click.argument("new_path")
def move_folder(folder: str, new_path: str) -> None:
    """Rename or move a folder, by giving its whole new path."""
    say(open_bookmarks().move_folder(folder, new_path))


@bookmarks.command("delete-folder")
@click.argument("folder")
def delete_folder(folder: str) -> None:
    """Delete a folder and all that is in it."""
    say(open_bookmarks().delete_folder(folder))


@bookmarks.command()
@json_option
def history(as_json: bool) -> None:
    """List the changes that can be undone, members' additions included."""
    actions = open_bookmarks().agent.journal.history()
    if as_json:
        print_json({"actions": [action._asdict() for action in actions]})
    else:
        print_table(["action", "when", "what"], [(str(a.id), date_and_time(a.time), a.label) for a in actions])


@bookmarks.command()
@click.argument("action", type=int, required=False)
def undo(action: int | None) -> None:
    """Undo your latest change, or the ACTION with that number in `history`."""
    say(open_bookmarks().undo(action))


COMMANDS = [bookmarks]
