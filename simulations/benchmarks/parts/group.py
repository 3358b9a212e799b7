"""An administrator's commands, in a group whose other members all listen on loopback."""

import asyncio
from contextlib import AsyncExitStack
from threading import Thread

from p2pagent.api.session import Session
from p2pagent.network.envelope import Header
from p2pagent.network.messages import RosterNews
from p2pagent.network.wire import encode
from p2pagent.simulation.demo.agents import start_agent
from tests.support.processes import Agent, eventually

USUAL, UNIT = 5, "members"


def run(timer, folder, stack, size, seed):
    founder, newcomer = Agent(folder / "founder", name="founder"), Agent(folder / "newcomer", name="newcomer")
    timer.command(founder, "group create", "Benchmark")
    stack.callback(founder.stop)
    founder.start()
    membership = stack.enter_context(Session(founder.home)).membership
    group = membership.node.directory.find_group(None).group

    loop, servers = asyncio.new_event_loop(), AsyncExitStack()
    Thread(target=loop.run_forever, daemon=True).start()
    stack.callback(lambda: asyncio.run_coroutine_threadsafe(servers.aclose(), loop).result())

    async def admit(name, invitation):
        member = (await start_agent(servers, folder / name, [], name=name)).membership
        await member.groups.join(invitation, member.groups.card("personal"))
        return member.node

    for number in range(size - 1):
        admitting = admit(f"member{number}", membership.groups.invite(group, 600))
        node = asyncio.run_coroutine_threadsafe(admitting, loop).result()
    eventually(lambda: not membership.node.store.waiting(), 600)

    to, news = node.directory.peer(membership.node.id), encode(RosterNews(bytes(32)))
    envelope = node.wrap(Header(group, node.id, to.id, bytes(16), int(node.world.clock()) + 600), news, to.card)
    timer.request(founder, "POST /v1/peer, asking for the roster", public=True, body=envelope)
    timer.command(newcomer, "group join", timer.command(founder, "group invite").strip())
    timer.command(newcomer, "group leave")
    eventually(lambda: not membership.node.store.waiting(), 600)
    founder.stop()  # so that each command delivers its own news
    timer.command(founder, "doctor, calling every member")
    for name, *arguments in (
        ["group members"],
        ["group pause", "member0"],
        ["group resume", "member0"],
        ["roles define", "staff"],
        ["roles assign", "member0", "staff"],
        ["roles list"],
        ["group remove", "member0"],
        ["roles remove", "staff"],
        ["group rekey"],
    ):
        timer.command(founder, name, *arguments)
