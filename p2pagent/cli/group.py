from typing import TYPE_CHECKING, Any

import click

from p2pagent.cli.output import date_and_time, json_option, print_json, print_table, say

if TYPE_CHECKING:
    from p2pagent.api.session import Session
    from p2pagent.network.changes import Card, Kind
    from p2pagent.network.roster import Roster

group_option = click.option("--group", "group_name", metavar="NAME", help="Which group, if this agent is in several.")
name_option = click.option("--name", default="", help="What members see this agent called, unless the setting says.")
kind_option = click.option(
    "--kind",
    type=click.Choice(["library", "personal"]),
    help="What this agent is.  [default: library if it has a site_url or has learned documents, else personal]",
)


def open_session() -> "Session":
    from p2pagent.api.session import Session

    context = click.get_current_context()
    return context.with_resource(Session(context.obj))


def _card(session: "Session", kind: "Kind | None", name: str) -> "Card":
    from p2pagent.storage.documents import DocumentStore

    has_documents = session.home.settings.serving.site_url or DocumentStore(session.home.database).has_any()
    return session.membership.groups.card(kind or ("library" if has_documents else "personal"), name)


def _report(roster: "Roster", as_json: bool, sentence: str) -> None:
    if as_json:
        print_json({"group": roster.name, "id": roster.group})
    else:
        say(sentence)


@click.group()
def group() -> None:
    """Form a group of agents that trust each other."""


@group.command()
@click.argument("group_name", metavar="GROUP")
@name_option
@kind_option
@json_option
def create(group_name: str, name: str, kind: "Kind | None", as_json: bool) -> None:
    """Found a group, with this agent as its administrator."""
    session = open_session()
    roster = session.membership.groups.create(group_name, _card(session, kind, name))
    _report(roster, as_json, f"Created {roster.name}. Start `serve`, then run `group invite` for each newcomer.")


@group.command()
@group_option
@click.option("--admin", is_flag=True, help="The newcomer may invite and remove members too.")
@click.option("--hours", type=click.FloatRange(0, 720, min_open=True), default=72.0, show_default=True, help="Expiry.")
@json_option
def invite(group_name: str | None, admin: bool, hours: float, as_json: bool) -> None:
    """Print an invitation for one newcomer. This agent must be serving when it is used."""
    membership = open_session().membership
    roster = membership.node.directory.find_group(group_name)
    invitation = str(membership.groups.invite(roster.group, hours * 3600, admin))
    if as_json:
        print_json({"invitation": invitation})
    else:
        say(invitation)


@group.command()
@click.argument("invitation")
@name_option
@kind_option
@json_option
def join(invitation: str, name: str, kind: "Kind | None", as_json: bool) -> None:
    """Join the group that an invitation is for."""
    from p2pagent.peers.invitation import Invitation

    parsed, session = Invitation.parse(invitation), open_session()
    roster = session.converse(session.membership.groups.join(parsed, _card(session, kind, name)))
    _report(roster, as_json, f"Joined {roster.name}, which now has {len(roster.members)} members.")


@group.command()
@group_option
@json_option
def members(group_name: str | None, as_json: bool) -> None:
    """List the members, and how contact with each has gone."""
    from p2pagent.storage.mail import MailStore

    node = open_session().membership.node
    rosters = [node.directory.find_group(group_name)] if group_name else node.directory.rosters.values()
    waiting, held = node.store.waiting(), MailStore(node.database).held()
    listed: list[dict[str, Any]] = [
        {"group": roster.name, "id": card.id, "name": card.name, "kind": card.kind, "self": card.id == node.id}
        | {"admin": admin, "roles": roles, "address": card.address, "site": card.site}
        | {"waiting": waiting.get(card.id, 0), "held": held.get(card.id, 0), "paused": contact.paused}
        | {"reached": contact.reached, "problem": contact.problem}
        for roster in rosters
        for card, admin, roles in roster.members.values()
        for contact in [node.store.contact(card.id)]
    ]
    if as_json:
        print_json({"members": listed})
    elif listed:
        print_table(["group", "name", "id", "kind", "address", "contact", "waiting", "held"], map(_member_row, listed))
    else:
        say("This agent is in no group.")


def _member_row(member: dict[str, Any]) -> list[object]:
    state = "this agent" if member["self"] else "paused" if member["paused"] else member["problem"]
    kind = member["kind"] + (", administrator" if member["admin"] else "")
    contact = state or date_and_time(member["reached"])
    if not (member["address"] or member["self"] or member["paused"]):
        contact = "by mailbox"
    address = member["address"] or "no open port"
    return [member["group"], member["name"], member["id"], kind, address, contact, member["waiting"], member["held"]]


@group.command()
@click.argument("member")
@group_option
def remove(member: str, group_name: str | None) -> None:
    """Remove a member, and with it what it contributed."""
    session = open_session()
    directory = session.membership.node.directory
    roster = directory.find_group(group_name)
    card = directory.find_member(member, roster)
    session.membership.groups.remove(roster.group, card.id)
    session.converse(session.membership.flush())
    say(f"Removed {card.name} from {roster.name}.")


@group.command()
@group_option
@click.option("--force", is_flag=True, help="Even if no member can be told, or no administrator would be left.")
def leave(group_name: str | None, force: bool) -> None:
    """Leave a group. Its members delete what this agent contributed, and it deletes what they did."""
    session = open_session()
    roster = session.membership.node.directory.find_group(group_name)
    session.converse(session.membership.groups.leave(roster.group, force))
    say(f"Left {roster.name}. Only a new invitation leads back in.")


@group.command()
@click.argument("member")
def pause(member: str) -> None:
    """Stop sharing with one member, and stay in the group."""
    say(f"Nothing more is shared with {_set_paused(member, True)} until `group resume`.")


@group.command()
@click.argument("member")
def resume(member: str) -> None:
    """Share with a paused member again."""
    say(f"Sharing with {_set_paused(member, False)} again.")


def _set_paused(member: str, paused: bool) -> str:
    membership = open_session().membership
    card = membership.node.directory.find_member(member)
    membership.groups.pause(card.id, paused)
    return card.name


@group.command()
def rekey() -> None:
    """Replace this agent's keys. It keeps its id and its groups."""
    session = open_session()
    session.membership.groups.replace_keys()
    session.converse(session.membership.flush())
    say("The keys are replaced.")


COMMANDS = [group]
