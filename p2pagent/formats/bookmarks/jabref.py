"""JabRef's tree of groups, which it keeps in a comment of the BibTeX file."""

import re
from collections import defaultdict
from collections.abc import Mapping
from urllib.parse import quote, unquote

from p2pagent.folders.document import FolderPath, unused_path
from p2pagent.formats.bookmarks.tree import Tree, folder_path, split_keywords

_HEAD = re.compile(r"\s*jabref-meta:\s*(grouping|groupstree):")
_GROUP = re.compile(r"\s*(\d{1,9}) (\w+):(.*)")
_TRUE_NAME = "p2pagent folder "  # in a group's description, if the group could not have the folder's name


class Groups:
    """Every group becomes a folder. Those that JabRef fills by a search, or makes by itself, stay empty."""

    def __init__(self, tree: Tree, comments: list[str]) -> None:
        self._by_name: dict[str, FolderPath] = {}
        self._by_key: dict[str, list[FolderPath]] = defaultdict(list)
        self._by_word: list[tuple[str, re.Pattern[str], FolderPath]] = []
        for comment in comments:
            if head := _HEAD.match(comment):
                self._read(tree, re.sub("[\r\n]", "", comment[head.end() :]))  # old versions wrap lines anywhere

    def _read(self, tree: Tree, text: str) -> None:
        above: list[FolderPath] = [()]
        for line in _parts(text):
            if (group := _GROUP.match(line)) and (level := int(group[1])):
                kind, parts = group[2], _parts(group[3]) + [""] * 6
                name, more = parts[0], parts[1:]
                true_name = next((unquote(x.removeprefix(_TRUE_NAME)) for x in more if x.startswith(_TRUE_NAME)), name)
                path = tree.add_folder(above[:level][-1], true_name, name)
                above[level:] = [path]
                if kind in ("StaticGroup", "ExplicitGroup"):
                    self._by_name.setdefault(name, path)
                if kind == "ExplicitGroup":
                    for key in filter(None, more[1:]):
                        self._by_key[key].append(path)
                elif kind == "KeywordGroup" and more[2] and more[4] != "1":  # 1: a regular expression
                    word = re.compile(rf"(?<!\w){re.escape(more[2])}(?!\w)", 0 if more[3] == "1" else re.IGNORECASE)
                    self._by_word.append((more[1].lower(), word, path))

    def folders_of(self, key: str, fields: Mapping[str, str]) -> list[FolderPath]:
        named = [self._by_name.get(name) or folder_path((name,)) for name in split_keywords(fields.get("groups", ""))]
        worded = [path for field, word, path in self._by_word if word.search(fields.get(field, ""))]
        return list(dict.fromkeys([*named, *self._by_key.get(key, ()), *worded]))


def _parts(text: str) -> list[str]:
    return [re.sub(r"\\(.)", r"\1", part) for part in re.findall(r"((?:\\.|[^\\;])*+)(?:;|\\?$)", text)]


def group_names(tree: Tree) -> dict[FolderPath, str]:
    """In the order of the tree. An entry names its groups in a list, so names must differ and hold no separator."""
    children, _ = tree.by_folder()
    names: dict[FolderPath, str] = {}
    taken: set[FolderPath] = set()
    waiting = children[()][::-1]
    while waiting:
        path = waiting.pop()
        name = unused_path(folder_path((re.sub(r"[,;\\{}@]", " ", path[-1]),)), taken)
        taken.add(name)
        names[path] = name[0]
        waiting += children[path][::-1]
    return names


def comment(names: Mapping[FolderPath, str]) -> str:
    lines = ["@Comment{jabref-meta: grouping:", "0 AllEntriesGroup:;"]
    for path, name in names.items():
        description = "" if name == path[-1] else _TRUE_NAME + quote(path[-1])
        lines.append(rf"{len(path)} StaticGroup:{name}\;0\;1\;\;\;{description}\;;")
    return "\n".join([*lines, "}\n"])
