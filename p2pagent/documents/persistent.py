"""DOIs and handles, each in one spelling."""

import re
from urllib.parse import unquote

MAX_DOI_LENGTH = 300
_DOI = re.compile(r"(?:(https?://(?:dx\.|www\.)?doi\.org/)|(?:info:doi/|doi:)\s*)?(10\.\d{4,9}(?:/|%2f)\S+)", re.I)
_HANDLE = re.compile(r"(?:https?://hdl\.handle\.net/|hdl:|info:hdl/)([^/\s]+/\S+)", re.I)


def doi_in(text: str) -> str:
    """From a DOI given bare, after `doi:` or as a URL. Empty if the text is anything else."""
    if len(text) > MAX_DOI_LENGTH or not (match := _DOI.fullmatch(text.strip())):
        return ""
    return (unquote(match[2]) if match[1] else match[2]).lower()


def persistent_id(text: str) -> str:
    """A bare DOI or handle. Empty if the text is neither."""
    return doi_in(text) or (match[1] if (match := _HANDLE.fullmatch(text.strip())) else "")


def plain_spelling(name: str) -> str:
    """What the usual spellings of an id, path or URL share: no escapes, no last slash, one scheme, one form of DOI."""
    if "/" not in name:
        return name
    return persistent_id(name) or unquote(name).replace("http://", "https://", 1).rstrip("/") or name
