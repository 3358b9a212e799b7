"""Published rows: handing out this agent's, and keeping copies of its peers'."""

import hashlib
import struct
from collections.abc import Sequence

import numpy as np

from p2pagent.associations.arrays import Ints, strongest_in_rows
from p2pagent.associations.sums import MANY_READERS, Sums, added, pruned
from p2pagent.documents.persistent import doi_in
from p2pagent.library.memory import Memory
from p2pagent.library.messages import PUBLISHED_CHARACTERS, AskRows, PublishedRow, Rows
from p2pagent.library.sending import count_sent
from p2pagent.library.shelving import absolute_url
from p2pagent.network.envelope import CLOCK_TOLERANCE
from p2pagent.network.wire import encode
from p2pagent.peers.directory import Peer
from p2pagent.peers.node import MAX_BODY_BYTES, Node
from p2pagent.settings import Settings
from p2pagent.settings.section import DAY
from p2pagent.settings.serving import is_web_url
from p2pagent.storage.documents import LOCAL, DocumentStore
from p2pagent.storage.positions import PositionStore

PUBLISHED_PER_ROW = 100
MAX_PEER_DOCUMENTS = 2_000_000  # copies stop growing here, so that no peer can fill the disk
_PAGE_ROWS = 1000
_CURSOR = struct.Struct("<8sQQ")  # the terms it was issued under, then the last revision and document sent


class Publishing:
    def __init__(self, node: Node, memory: Memory, settings: Settings) -> None:
        self._node = node
        self._memory = memory
        self._settings = settings
        self._documents = DocumentStore(node.database)
        self._positions = PositionStore(node.database)
        node.handle(AskRows, self._page_for)

    async def refresh(self, peer: Peer) -> None:
        """Fetch what has changed at a peer. Raises PeerError."""
        run, more = self._node.world.run, True
        while more:
            cursor = await run(self._positions.subscription, peer.id)
            page = await self._node.ask(peer, AskRows(cursor), Rows)
            more = page.cursor != cursor and await run(self._keep, peer.id, page) and page.more

    def _page_for(self, asker: Peer, question: AskRows) -> Rows:
        groups = sorted(group for group, roster in self._node.directory.rosters.items() if asker.id in roster.members)
        floor, has_catalog = self._settings.ranking.min_readers, self._documents.has_catalog()
        site, restored = self._settings.serving.site_url, self._node.database.fact("restored")
        terms = hashlib.sha256(encode([floor, site, groups, has_catalog, restored])).digest()[:8]
        continues = len(question.cursor) == _CURSOR.size and question.cursor.startswith(terms)
        position = _CURSOR.unpack(question.cursor)[1:] if continues else (0, 0)
        if position[0] > self._memory.rows.revision() or position[1] >> 32:  # as after a restore from a backup
            continues, position = False, (0, 0)
        limit = _PAGE_ROWS
        while True:
            changed = self._memory.rows.changed_since(position[0], position[1], limit)
            time = self._memory.clock // DAY * DAY + DAY  # the exact time would be that of someone's visit
            rows, targets, gone = self._published([document for _, document in changed], asker.id, time, has_catalog)
            cursor = _CURSOR.pack(terms, *(changed[-1] if changed else position))
            page = Rows(cursor, time, rows, targets, restart=not continues, more=len(changed) == limit, withdrawn=gone)
            if limit == 1 or len(encode(page)) <= MAX_BODY_BYTES:
                count_sent(self._node, asker.id, "rows", len(rows))
                return page
            limit = max(1, limit // 4)

    def _published(
        self, numbers: Sequence[int], asker: str, time: float, has_catalog: bool
    ) -> tuple[list[PublishedRow], list[tuple[str, str]], tuple[str, ...]]:
        sums = self._memory.rows.read(numbers)
        sums = sums.where(sums.readers() >= self._settings.ranking.min_readers)
        often_read = set(sums.source[sums.source == sums.target].tolist())
        documents = self._documents.get([*numbers, *np.unique(sums.target).tolist()])
        directory = self._node.directory
        peers = {document.peer for document in documents.values()}
        visible = {peer for peer in peers if peer == LOCAL or directory.share_a_group(peer, asker)}
        kept_back = {n for n, found in documents.items() if found.peer == LOCAL and not found.may_be_shown(has_catalog)}
        allowed = [n for n, document in documents.items() if document.peer in visible and n not in kept_back]
        sums = sums.where(np.isin(sums.source, allowed) & np.isin(sums.target, allowed))

        weights, own = sums.weight_at(time, self._memory.rule), sums.source == sums.target
        popularity = dict(zip(sums.source[own].tolist(), weights[own].tolist(), strict=True))
        pairs, weights = sums.where(~own), weights[~own]
        order = strongest_in_rows(pairs.source, weights, PUBLISHED_PER_ROW)
        source, weights = pairs.source[order], weights[order]
        targets, positions = np.unique(pairs.target[order], return_inverse=True)
        rows, gone, texts = [], [], self._documents.excerpts(numbers, PUBLISHED_CHARACTERS)
        for number in numbers:
            document = documents[number]
            is_public = document.listed or (not has_catalog and number in often_read)
            if document.withdrawn or (document.hidden and is_public):  # the address of a private page must not get out
                gone.append(document.name)
            elif is_public and number not in kept_back:
                span = slice(np.searchsorted(source, number), np.searchsorted(source, number, "right"))
                url = absolute_url(document, self._settings.serving.site_url) or ""
                entries = positions[span].tolist(), weights[span].tolist(), texts.get(number, ""), document.doi
                rows.append(PublishedRow(document.name, url, document.title, popularity.get(number, 0.0), *entries))
        return rows, [(documents[n].peer or self._node.id, documents[n].name) for n in targets.tolist()], tuple(gone)

    def _keep(self, peer: str, page: Rows) -> bool:
        with self._node.database.transaction():
            if not self._node.directory.peer(peer) or self._documents.count(peer) > MAX_PEER_DOCUMENTS:
                return False
            if page.restart and self._positions.subscription(peer):
                self._withdraw(self._documents.numbers_of(peer))
            self._withdraw(list(filter(None, self._documents.find(page.withdrawn, peer))))
            if page.rows:
                numbers = self._documents.numbers([row.document for row in page.rows], peer)
                numbered = list(zip(numbers, page.rows, strict=True))
                self._documents.describe(
                    (row.title, row.url if is_web_url(row.url) else "", doi_in(row.doi), "", number)
                    for number, row in numbered
                )
                self._documents.save_texts((number, row.text, "[]") for number, row in numbered)
                self._memory.rows.write(numbers, self._sums_in(page, numbers))
            self._positions.save_subscription(peer, page.cursor)
            return True

    def _withdraw(self, numbers: list[int]) -> None:
        if numbers:
            self._documents.withdraw(numbers)
            self._memory.rows.delete(numbers)

    def _sums_in(self, page: Rows, numbers: list[int]) -> Sums:
        known = self._target_numbers(page.targets)
        sources = np.array(numbers, np.uint32)
        source = sources.repeat([len(row.targets) for row in page.rows])
        target = known[np.array([position for row in page.rows for position in row.targets], np.intp)]
        weight = [*(weight for row in page.rows for weight in row.weights), *(row.popularity for row in page.rows)]
        time = min(page.time, self._node.world.clock() + DAY + CLOCK_TOLERANCE)
        sums = Sums(
            np.append(source, sources),
            np.append(target, sources),
            np.array(weight),
            np.full(len(weight), time, np.uint32),
            np.full(len(weight), MANY_READERS, np.uint32),
        )
        rule = self._memory.rule
        return pruned(added([sums.where((sums.target > 0) & (sums.weight != 0))], rule), self._settings.keeping, rule)

    def _target_numbers(self, targets: list[tuple[str, str]]) -> Ints:
        """0 for a document that is not ours though said to be, or whose peer we do not share with."""
        numbers = np.zeros(len(targets), np.uint32)
        by_peer: dict[str, list[int]] = {}
        for position, (peer, _) in enumerate(targets):
            by_peer.setdefault(peer, []).append(position)
        for peer, positions in by_peer.items():
            names = [targets[position][1] for position in positions]
            if peer == self._node.id:
                numbers[positions] = [number or 0 for number in self._documents.find(names)]
            elif self._node.directory.peer(peer) and self._documents.count(peer) <= MAX_PEER_DOCUMENTS:
                numbers[positions] = self._documents.numbers(names, peer)
        return numbers
