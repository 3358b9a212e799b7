"""The `bookmarks` commands for who sees what."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from p2pagent.cli.bookmarks import bookmarks, description_option, open_bookmarks, shown, title_option
from p2pagent.cli.group import group_option
from p2pagent.cli.output import date_and_time, json_option, print_json, print_table, say

if TYPE_CHECKING:
    from p2pagent.personal.reports import SharedFolder


def _rule_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        group_option,
        click.option("--role", metavar="ROLE", help="For all who have this role."),
        click.option("--with", "member", metavar="MEMBER", help="For one member."),
        click.option("--url", help="On this one bookmark."),
        click.argument("folder", required=False),
    ):
        command = option(command)
    return command


@bookmarks.command()
@_rule_options
@click.option("--modify", is_flag=True, help="They may also add links.")
@click.option("--deny", is_flag=True, help="They may not read it or, with --modify, not add to it.")
@click.option("--as", "viewer", metavar="MEMBER", help="Change nothing; show all that this member can see.")
@json_option
def share(modify: bool, deny: bool, viewer: str | None, as_json: bool, group_name: str | None, **rule: Any) -> None:
    """Let the whole group, a role or a member read FOLDER and all below it. With no FOLDER, list the rules."""
    opened = open_bookmarks()
    sets_rule = modify or deny or any(value is not None for value in (group_name, *rule.values()))
    if viewer is not None:
        if sets_rule:
            raise click.UsageError("--as only shows; it takes no folder or rule.")
        _print_folders(opened.seen_by(viewer), as_json, f"{viewer} can see nothing.")
    elif sets_rule:
        done = opened.share(right="modify" if modify else "read", allow=not deny, group=group_name, **rule)
        print_json({"done": done}) if as_json else say(done)
    elif as_json:
        print_json({"rules": opened.rules()})
    elif rules := opened.rules():
        print_table(["folder", "bookmark", "rule"], [(shown(x.folder), x.url or "", x.rule) for x in rules])
    else:
        say("Nothing is shared; `bookmarks share FOLDER` shares a folder with the group.")


@bookmarks.command()
@_rule_options
def unshare(group_name: str | None, **rule: Any) -> None:
    """Remove the rules on FOLDER, or only that for one member, role or group."""
    opened = open_bookmarks()
    say(opened.unshare(group=group_name, **rule))
    if readers := opened.readers(rule["folder"], url=rule["url"]):
        say(f"By other rules, it or part of it can still be read by {', '.join(readers)}.")


@bookmarks.command()
@click.option("--to", "member", metavar="MEMBER", help="Only to this member.")
@click.option("--urls", "with_urls", is_flag=True, help="List every address.")
@json_option
def sent(member: str | None, with_urls: bool, as_json: bool) -> None:
    """Show what was sent to whom."""
    found = open_bookmarks().sent(member)
    if as_json:
        print_json({"sent": found})
    elif not found:
        say("Nothing has been sent.")
    elif with_urls:
        print_table(
            ["to", "folder", "url"], dict.fromkeys((x.member, shown(x.folder), u) for x in found for u in x.urls)
        )
    else:
        rows = [(x.member, shown(x.folder), x.kind, len(x.urls), date_and_time(x.time)) for x in found]
        print_table(["to", "folder", "as", "links", "last"], rows)


@bookmarks.command()
@click.argument("member")
@json_option
def browse(member: str, as_json: bool) -> None:
    """Show all that a member shares with you."""
    _print_folders(open_bookmarks().browse(member), as_json, f"{member} shares nothing with you.")


@bookmarks.command()
@click.argument("member")
@click.argument("folder")
@click.argument("url")
@title_option
@description_option
def give(member: str, folder: str, url: str, title: str, description: str) -> None:
    """Add a link to a member's FOLDER that you may modify."""
    say(open_bookmarks().give(member, folder, url, title, description))


def _print_folders(folders: "list[SharedFolder]", as_json: bool, if_none: str) -> None:
    if as_json:
        print_json({"folders": folders})
        return
    for folder in folders:
        say(shown(folder.folder) + ("  (may add links)" if folder.writable else ""))
        for link in folder.bookmarks:
            say("  " + "  ".join(filter(None, (link.title, link.url, link.description, ", ".join(link.keywords)))))
    if not folders:
        say(if_none)
