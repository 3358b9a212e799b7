"""JSON lines: one bookmark a line. A line with a folder and nothing else is an empty folder."""

import re
from collections import defaultdict
from typing import Annotated

import msgspec
from msgspec import Meta

from p2pagent.errors import UserError
from p2pagent.folders.document import Document, Year, parse_path
from p2pagent.formats.bookmarks.tree import Entry, Tree, folder_path, from_json, split_keywords

_AS_A_LIST = re.compile(r'\s*\[\s*\{(?![^{]{0,5000}?"href")[^{]{0,5000}?"folder"\s*:')


class _Line(msgspec.Struct, omit_defaults=True):
    owner: str | None = None
    folder: tuple[str, ...] | str | None = None
    url: str | None = None
    doi: str | None = None
    title: str | None = None
    description: str | None = None
    keywords: tuple[str, ...] | str | None = None
    links: tuple[str, ...] | None = None
    authors: tuple[str, ...] = ()
    year: Year = 0
    venue: str = ""
    added: Annotated[int, Meta(ge=0, le=10**10)] | None = None


def recognises(text: str) -> bool:
    return text.lstrip().startswith("{") or bool(_AS_A_LIST.match(text))


def read(text: str) -> Tree:
    if _AS_A_LIST.match(text):
        text = msgspec.json.Encoder().encode_lines(from_json(text, list[object], "a list of bookmarks")).decode()
    trees = read_by_owner(text)
    if len(trees) <= 1:
        return next(iter(trees.values()), Tree())
    merged = Tree(open_ended=True)  # several people's trees stay apart, each under its owner's name
    for owner, tree in trees.items():
        top = (owner,) if owner else ()
        merged.folders += [folder_path(top + path) for path in tree.folders]
        merged.entries += [entry._replace(folder=folder_path(top + entry.folder)) for entry in tree.entries]
    return merged


def read_by_owner(text: str) -> dict[str, Tree]:
    trees: dict[str, Tree] = defaultdict(lambda: Tree(open_ended=True))
    for number, source in enumerate(text.split("\n"), 1):
        if source.strip():
            line = _parsed(source, number)
            tree = trees[line.owner or ""]
            path = folder_path(parse_path(line.folder) if isinstance(line.folder, str) else line.folder or ())
            keywords = split_keywords(line.keywords) if isinstance(line.keywords, str) else line.keywords or ()
            if url := (line.url or line.doi or "").strip():
                document = Document(url, line.title or "", line.description or "", keywords, line.links or ())
                document = document.changed(authors=line.authors, year=line.year, venue=line.venue)
                tree.entries.append(Entry(path, document, line.added or 0))
            elif path and not (line.title or line.description):
                tree.folders.append(path)
            else:
                raise UserError(f'line {number} has no "url"')
    return dict(trees)


def write(tree: Tree) -> str:
    filled = {entry.folder[:depth] for entry in tree.entries for depth in range(len(entry.folder) + 1)}
    lines = [
        {"folder": folder, **msgspec.to_builtins(document), **({"added": added} if added else {})}
        for folder, document, added, _ in tree.entries
    ]
    lines += [{"folder": path} for path in tree.folders if path and path not in filled]
    return msgspec.json.Encoder().encode_lines(lines).decode()


def _parsed(source: str, number: int) -> _Line:
    try:
        fields = msgspec.json.decode(source, type=dict[str, object])
        return msgspec.convert({name.strip().lower(): value for name, value in fields.items()}, _Line, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"line {number} is not a bookmark ({str(error).replace('`', '')})") from None
    except (msgspec.DecodeError, RecursionError):
        raise UserError(f"line {number} is not one whole JSON object") from None
