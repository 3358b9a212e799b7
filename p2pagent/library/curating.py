"""The operator's say in lists: hiding a document, and pinning one to another's list."""

from p2pagent.errors import UserError
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.shelf import Shelf


def hide(agent: LibraryAgent, shelf: Shelf, document: str, hidden: bool = True) -> None:
    """A local document is also taken back from peers."""
    number = _number(shelf, document)
    with agent.database.transaction():
        agent.documents.hide(number, hidden)
        agent.memory.rows.touch([number])


def pin(agent: LibraryAgent, shelf: Shelf, document: str, result: str, pinned: bool = True) -> None:
    source, target = _number(shelf, document), _number(shelf, result)
    if pinned and (source == target or not shelf.listed[target]):
        raise UserError(f"{result!r} cannot be pinned: it is the same document, is hidden, or is not in the catalogue.")
    with agent.database.transaction():
        agent.documents.pin(source, target, pinned)
        agent.memory.rows.next_revision()


def _number(shelf: Shelf, document: str) -> int:
    if not (number := shelf.find(document)):
        raise UserError(f"No document is known as {document!r}; give its URL, its path or its id.")
    return number
