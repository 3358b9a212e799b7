"""BibTeX and BibLaTeX, with JabRef's groups as folders."""

import logging
import re
from collections import Counter
from urllib.parse import quote, unquote

from p2pagent.documents.urls import web_address
from p2pagent.errors import UserError
from p2pagent.folders.document import Document
from p2pagent.formats.bookmarks import extras, jabref
from p2pagent.formats.bookmarks.latex import escaped, plain
from p2pagent.formats.bookmarks.references import Reference, reference_of, references_in, tree_of
from p2pagent.formats.bookmarks.tree import Tree, seconds, split_keywords

_MARK = re.compile(r"^[ \t]*@[a-zA-Z]+\s*[{(]", re.MULTILINE)
_AND = re.compile(r"(?<!\s)\s++and\s++(?![^{}]{0,500}+\})")
_URL_COMMAND = re.compile(r"\\url\{([^{}]*)\}")

logging.getLogger("bibtexparser").setLevel(logging.ERROR)  # its warnings are raised here as errors


def recognises(text: str) -> bool:
    return not text.lstrip().startswith("<") and bool(_MARK.search(text))


def read(text: str) -> Tree:
    from bibtexparser import model
    from bibtexparser.entrypoint import parse_string

    library, tree = parse_string(text), Tree(open_ended=True)
    groups = jabref.Groups(tree, [each.comment for each in library.comments])
    references = []
    for block in library.blocks:
        repeated = isinstance(block, model.DuplicateBlockKeyBlock | model.DuplicateFieldKeyBlock)
        if isinstance(block, model.ParsingFailedBlock):
            if not repeated or block.ignore_error_block is None:
                raise UserError(f"the entry at line {(block.start_line or 0) + 1} is damaged or cut off")
            block = block.ignore_error_block  # BibTeX itself only warns of a repeated key or field
        if isinstance(block, model.Entry):
            fields = {
                each.key.lower(): _bare(str(each.value)) if repeated else str(each.value) for each in block.fields
            }
            references.append(_reference(fields))
            references[-1].folders, references[-1].mark = groups.folders_of(block.key, fields), block.key
    return tree_of(references, tree, _as_held)


def _bare(value: str) -> str:
    return value[1:-1] if value[:1] + value[-1:] in ("{}", '""') else value


def _reference(fields: dict[str, str]) -> Reference:
    def first(*names: str) -> str:
        return next(filter(None, map(fields.get, names)), "")

    url = first("url") or "".join(_URL_COMMAND.findall(first("howpublished", "note"))[:1])
    if not url and first("archiveprefix", "eprinttype").lower() == "arxiv":
        url = web_address(f"arxiv:{first('eprint')}") or ""
    return Reference(
        _address(first("doi")),
        _address(url),
        plain(first("title")),
        plain(first("abstract")),
        split_keywords(plain(first("keywords")), ",;"),
        tuple(map(plain, _AND.split(first("author", "editor")))),
        first("year", "date"),
        plain(first("journal", "journaltitle", "booktitle")),
        added=seconds(first("creationdate", "timestamp").replace(".", "-", 2)),
        extras=extras.read(unquote(first("p2pagent"))),
    )


def _address(value: str) -> str:
    """An address is not LaTeX, though some programs escape it as if it were."""
    return re.sub(r"\\(?=[_%&#~$])|[{}]", "", _URL_COMMAND.sub(r"\1", value))


def _verbatim(address: str) -> str:
    """Without a way to end its field or start a command. TeX reads ^^5c as a backslash."""
    return re.sub(r"[{}\\^]", lambda sign: quote(sign[0]), address)


def _fields(reference: Reference) -> dict[str, str]:
    authors = (f"{{{escaped(name)}}}" if " and " in name else escaped(name) for name in reference.authors)
    return {
        "title": escaped(reference.title),
        "author": " and ".join(authors),
        "journal": escaped(reference.venue),
        "year": reference.date,
        "doi": _verbatim(reference.doi),
        "url": _verbatim(reference.url),
        "abstract": escaped(reference.abstract),
        "keywords": escaped(", ".join(reference.keywords)),
    }


def _as_held(document: Document) -> Document:
    return _reference(_fields(reference_of(document))).document()


def write(tree: Tree) -> str:
    names, keys, blocks = jabref.group_names(tree), Counter[str](), []
    for each in references_in(tree, _as_held, has_folders=True):
        fields = _fields(each) | {"groups": ", ".join(names[path] for path in each.folders if path)}
        fields["p2pagent"] = quote(each.extras.text(), safe=":,/[]")
        key = re.sub("[^A-Za-z0-9]", "", (*each.authors, each.title)[0].partition(",")[0])[:20] or "item"
        keys[key := (key + each.date).lower()] += 1
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        blocks.append(f"@{'article' if each.venue else 'misc'}{{{key}{f'-{keys[key]}' * (keys[key] > 1)},\n{lines}}}\n")
    return "\n".join(blocks + [jabref.comment(names)] * bool(names))
