"""Following other programs' files as they change."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from p2pagent.errors import UserError
from p2pagent.folders.document import FolderPath, unused_path
from p2pagent.formats.bookmarks import read_file
from p2pagent.formats.bookmarks.databases import stamp
from p2pagent.formats.bookmarks.profiles import discover, file_in
from p2pagent.formats.bookmarks.tree import Tree
from p2pagent.personal.importing import Imported, import_tree
from p2pagent.personal.journal import Journal
from p2pagent.personal.merging import Merge
from p2pagent.personal.wording import counted
from p2pagent.storage.database import Database, StorageError
from p2pagent.storage.personal.sources import Reading, Source, SourceStore

MANY = 10  # links; fewer can go at once without a question, unless they are all
QUIET_SECONDS = 0.5  # a file changed more lately than this may still be being written
REST = 20  # times as long as a reading took passes before the next: browsers touch their database all the time


class Found(NamedTuple):
    file: Path
    name: str
    content: Tree | str  # or why it could not be read


class Look(NamedTuple):
    source: Source
    stamp: str
    found: Tree | str  # or why it could not be read


class Sources:
    def __init__(self, database: Database, journal: Journal) -> None:
        self._journal = journal
        self.store = SourceStore(database)
        self._rest_until: dict[int, float] = {}

    def find(self, path: Path | None) -> Callable[[], list[Found]]:
        """The work of reading the file at a path or, if none is followed yet, all that can be found."""
        followed = {Path(str(source.path)): source.name for source in self.store.followed()}

        def work() -> list[Found]:
            if path is not None:
                file = file_in(path)
                name = unused_path((discover().get(file, file.name),), {(each,) for each in followed.values()})[0]
                return [] if file in followed else [Found(file, name, read_file(file))]
            files = {} if followed else discover()
            if not (followed or files):
                raise UserError("No browser's bookmarks or Zotero library was found; give the path of one.")
            return [Found(file, name, read_settled(file)[1]) for file, name in files.items()]

        return work

    def follow(self, found: list[Found], into: FolderPath | None = None) -> list[str]:
        """A file that is alone lies at the top, and any other under its name."""
        apart, lines = len(found) > 1 or (into is None and bool(self.store.followed())), []
        for file, name, tree in found:
            if isinstance(tree, str):  # one locked profile does not keep the others out
                lines.append(tree)
            else:
                top = (*(into or ()), name) if apart else into or ()
                lines.append(f"{name}: {import_tree(self._journal, tree, name, top, str(file))}")
        if not self.store.followed():
            raise UserError(" ".join(lines))
        return lines

    def unfollow(self, name: str) -> str:
        for source in self.store.followed():
            if name.casefold() == source.name.casefold() or str(Path(name).expanduser().resolve()) == source.path:
                self.store.unfollow(source.id)
                return f"{source.name} is no longer followed; its links stay"
        raise UserError(f"{name} is not being followed; `bookmarks sources` lists what is.")

    def look(self, at_once: bool = False) -> Callable[[], list[Look]]:
        """The work of reading the files that have changed, or `at_once` all. Any thread may do it."""
        sources = self.store.followed()

        def work() -> list[Look]:
            looks = []
            for source in sources:
                path, start = Path(str(source.path)), time.monotonic()
                if at_once or (stamp(path) != source.stamp and start >= self._rest_until.get(source.id, 0)):
                    looks.append(Look(source, *read_settled(path)))
                    self._rest_until[source.id] = start + REST * max(0, time.monotonic() - start - QUIET_SECONDS)
            return looks

        return work

    def take(self, look: Look, trusting: bool = False, repeat: bool = False) -> str:
        """Make the changes that a look found. Says what they were, or what is wrong, if that is new or to `repeat`."""
        source, seen, tree = look
        try:
            with self._journal.editing() as edit:
                if source not in (followed := self.store.followed()):
                    return ""  # another process has read it since
                if isinstance(tree, str):
                    raise UserError(tree)
                before = self.store.reading(source.id)
                if not trusting and (doubt := _doubt(before, tree)):
                    raise UserError(f"{doubt}. If that is meant, run `bookmarks watch --once --trust`.")
                claimed = {x.id for other in followed if other != source for x in self.store.reading(other.id).links}
                merge = Merge(edit, before, source.top, following=True, claimed=claimed)
                reading = merge.apply(tree)
                edit.label = f"{source.name}: {changes}" if (changes := Imported(**merge.counts).changes()) else ""
                self.store.save(
                    source._replace(stamp=seen, read=edit.time, links=len(reading.links), problem=""), reading
                )
            return edit.label
        except StorageError:
            raise
        except UserError as error:
            self.store.note_problem(source.id, seen, str(error))
            return "" if str(error) == source.problem and not repeat else f"{source.name} is left as it was. {error}"


def read_settled(path: Path) -> tuple[str, Tree | str]:
    """A file's stamp, and its content or the reason that there is none."""
    before = stamp(path)
    try:
        if before and 0 <= (age := time.time() - path.stat().st_mtime) < QUIET_SECONDS:
            time.sleep(QUIET_SECONDS - age)
        tree = read_file(path)
    except (UserError, OSError) as error:
        return before, str(error)
    return before, "It is being written." if tree.open_ended and stamp(path) != before else tree


def _doubt(before: Reading, tree: Tree) -> str:
    """Why a file looks damaged or reset, rather than edited."""
    keys, marks = {entry.document.key for entry in tree.entries}, {entry.mark for entry in tree.entries} - {""}
    missing = [link.key not in keys and link.mark not in marks for link in before.links]
    lost = sum(missing)
    if lost and (not keys or (lost >= MANY and lost > len(missing) / 2)):
        return f"{counted(lost, 'link')} of {len(missing):,} vanished at once"
    if tree.open_ended and lost > 1 and all(missing[-lost:]):
        return f"Its last {lost:,} links are missing, as if it were cut off"
    if tree.open_ended and not tree.marks and any(folder.mark for folder in before.folders):
        return "The groups at its end are missing, as if it were cut off"
    return ""
