"""The parts that make an agent a member, put together."""

from functools import partial

from p2pagent.peers.courier import Courier
from p2pagent.peers.group import Groups
from p2pagent.peers.holding import Holding
from p2pagent.peers.mailboxes import Mailboxes
from p2pagent.peers.node import Node
from p2pagent.peers.tasks import Tasks
from p2pagent.peers.world import World
from p2pagent.settings import Settings
from p2pagent.settings.section import HOUR
from p2pagent.storage.database import Database

DISPATCH_SECONDS = 0.25
GOSSIP_SECONDS = 60


class Membership:
    """The library agent and the personal agent of one home share one of these."""

    def __init__(self, database: Database, settings: Settings, world: World) -> None:
        self.node = Node(database, world)
        self.groups = Groups(self.node, settings.serving, settings.personal.open_port)
        self.holding = Holding(self.node, settings.personal.mailbox_megabytes << 20)
        self.mailboxes = Mailboxes(self.node, self.groups, self.holding, settings.personal.use_mailboxes)
        self._collect_seconds = settings.personal.collect_seconds
        self.courier = Courier(self.node, self.groups, self.mailboxes)

    def keep_in_touch(self, tasks: Tasks) -> None:
        tasks.every("outbox", DISPATCH_SECONDS, partial(self.courier.dispatch, tasks))
        tasks.every("rosters", GOSSIP_SECONDS, self.groups.gossip)
        tasks.every("own mail", self._collect_seconds, self.mailboxes.collect)
        tasks.every("others' mail", HOUR, self.holding.tidy)

    async def flush(self) -> None:
        """Try once to deliver everything in the outbox."""
        deliveries = Tasks()
        for member in await self.node.world.run(self.node.store.waiting):
            deliveries.once(f"deliver to {member}", partial(self.courier.deliver, member))
        try:
            await deliveries.finish()
        finally:
            await deliveries.close()
