"""Which folders of a file are the ones that it had before, perhaps renamed or moved."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

from p2pagent.folders.document import FolderPath
from p2pagent.formats.bookmarks.tree import Tree
from p2pagent.storage.personal.sources import ReadFolder, Reading

SAME_CONTENT = 0.5  # the share of their links that two folders must have in common


def match_folders(before: Reading, tree: Tree) -> dict[FolderPath, ReadFolder]:
    """By the source's own marks; then by name within the same parent; then by content."""
    found: dict[FolderPath, ReadFolder] = {}
    free = {folder.id: folder for folder in (*before.former, *before.folders)}
    paths = tree.every_folder()

    def pair(path: FolderPath, folder: ReadFolder | None) -> None:
        if folder and path not in found and folder.id in free:
            found[path] = free.pop(folder.id)

    def pair_by(old: Callable[[ReadFolder], Hashable], new: Callable[[FolderPath], Hashable]) -> None:
        known = {old(folder): folder for folder in free.values()}
        for path in paths:
            pair(path, known.get(new(path) or None))

    def pair_by_name() -> None:
        pair_by(lambda old: old.path, lambda new: (*(found[new[:-1]].path if new[:-1] in found else new[:-1]), new[-1]))

    pair_by(lambda old: old.mark, tree.marks.get)
    pair_by_name()
    if free and len(found) < len(paths):
        old_paths = {folder.id: folder.path for folder in before.folders}
        old = _contents((old_paths.get(link.folder, ()), link.key) for link in before.links)
        new = _contents((entry.folder, entry.document.key) for entry in tree.entries)
        holders = defaultdict(list)
        for folder in before.folders:
            for key in old[folder.path] if folder.id in free else ():
                holders[key].append(folder)
        likely = []
        for path in (path for path in paths if path not in found):
            for folder, shared in Counter(each for key in new[path] for each in holders[key]).items():
                share = shared / (len(new[path]) + len(old[folder.path]) - shared)
                # A folder and its only child hold the same links, so the name and then the depth decide.
                rank = -share, path[-1] != folder.path[-1], abs(len(path) - len(folder.path)), path, folder.id
                likely += [(rank, path, folder)] * (share >= SAME_CONTENT)
        for _, path, folder in sorted(likely, key=lambda each: each[0]):
            pair(path, folder)
        pair_by_name()
    return found


def _contents(links: Iterable[tuple[FolderPath, str]]) -> dict[FolderPath, set[str]]:
    """The keys in each folder and those below it."""
    contents = defaultdict(set)
    for path, key in links:
        for depth in range(len(path)):
            contents[path[: depth + 1]].add(key)
    return contents
