"""When the catalogue shows that two ids were one item all along."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from p2pagent.associations.sums import added
from p2pagent.associations.trails import Trails
from p2pagent.library.memory import Memory
from p2pagent.storage.aliases import AliasStore
from p2pagent.storage.database import Database
from p2pagent.storage.documents import DocumentStore
from p2pagent.storage.rows import RowStore


def merge_aliases(database: Database, memory: Memory) -> None:
    """Move what was learned under an alias to its item, as if the item had been visited. Call it in a transaction."""
    aliases, documents = AliasStore(database), DocumentStore(database)
    if into := aliases.unmerged():
        memory.follow_settings()
        _renumber(database, memory, into, documents.highest_number())
        documents.move_curation(into)
        memory.rows.touch(sorted(set(into.values())))  # so that peers hear of one that is now hidden
        aliases.mark_merged(list(into))


def _renumber(database: Database, memory: Memory, into: Mapping[int, int], highest: int) -> None:
    new = np.arange(highest + 1, dtype=np.uint32)
    new[list(into)] = list(into.values())
    for trails in memory.kept():
        visited = trails.visits["document"]
        before = trails.where(np.isin(trails.reader, trails.reader[new[visited] != visited]))
        if len(before):
            visits = before.visits.copy()
            visits["document"] = new[visits["document"]]
            after = Trails(before.reader, visits)
            memory.holograms.change(before, after, memory.rule)
            memory.trails.replace(before, after)
    settled = RowStore(database, "settled")
    moved = new != np.arange(len(new))
    touched = [sums.source[moved[sums.source] | moved[sums.target]] for sums in settled.in_parts()]
    sums = settled.read(np.unique(np.concatenate([*touched, new[moved]])).tolist())
    rewritten = np.unique(np.append(sums.source, new[sums.source])).tolist()
    # A move from an item's page to its own file is no association, and no popularity either.
    sums = sums.where((sums.source == sums.target) | (new[sums.source] != new[sums.target]))
    settled.write(rewritten, added([replace(sums, source=new[sums.source], target=new[sums.target])], memory.rule))
    memory.relearn()
