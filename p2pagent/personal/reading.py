"""Reading bookmarked pages for their keywords and links, when the owner asks."""

import asyncio
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser

from p2pagent.documents.urls import url_key, web_address
from p2pagent.errors import UserError
from p2pagent.folders.document import Document
from p2pagent.folders.summaries import LONGEST_KEYWORD, keywords
from p2pagent.formats.bookmarks.tree import split_keywords
from p2pagent.formats.nesting import shallow_length
from p2pagent.network.pages import PageFetcher, WebPage
from p2pagent.personal import messages as m
from p2pagent.personal.agent import PersonalAgent
from p2pagent.personal.wording import counted
from p2pagent.progress import Progress

KEYWORDS = 10
_BATCH = 200  # pages saved as one action, so that an interrupted run keeps its work
_FETCHED = "fetched"


class Fetched(NamedTuple):
    read: int
    problems: dict[str, str]  # by address


async def fetch_pages(
    agent: PersonalAgent,
    folders: Iterable[int],
    again: bool,
    allow_private: bool,
    progress: Progress,
) -> Fetched:
    run, problems, done = agent.node.world.run, dict[str, str](), 0
    wanted = await run(_unread, agent, folders, again)

    async def read(key: str, address: str, into: dict[str, Document]) -> None:
        nonlocal done
        try:
            into[key] = described(await fetcher.get(address))
        except UserError as error:
            problems[address] = str(error)
        progress(done := done + 1, len(wanted))

    async with PageFetcher(allow_private) as fetcher:
        for first in range(0, len(wanted), _BATCH):
            found: dict[str, Document] = {}
            await asyncio.gather(*(read(*each, found) for each in wanted[first : first + _BATCH]))
            await run(_save, agent, found)
    return Fetched(len(wanted) - len(problems), problems)


def _unread(agent: PersonalAgent, folders: Iterable[int], again: bool) -> list[tuple[str, str]]:
    collection, read = agent.collection.current(), set() if again else agent.sources.store.notes(_FETCHED)
    urls = {link.document.key: link.document.url for folder in folders for link in collection.links_in(folder)}
    return [(key, address) for key, url in urls.items() if key not in read and (address := web_address(url))]


def _save(agent: PersonalAgent, found: dict[str, Document]) -> None:
    """What the owner wrote stays."""
    with agent.journal.editing() as edit:
        edit.label = f"Read {counted(len(found), 'page')}"
        for key, page in found.items():
            agent.sources.store.note(_FETCHED, key)
            for link in edit.collection.holders(key):
                old = link.document
                most_keywords = max(m.MOST_KEYWORDS, len(old.keywords))
                new = old.changed(
                    title=old.title if old.title not in ("", old.url) else page.title or old.title,
                    description=old.description or page.description,
                    keywords=tuple(dict.fromkeys(old.keywords + page.keywords))[:most_keywords],
                    links=page.links or old.links,
                )
                if new != old:
                    edit.change(link, document=new)


def described(page: WebPage) -> Document:
    html = LexborHTMLParser(page.html[: shallow_length(page.html)])

    def meta(*names: str) -> list[str]:
        nodes = (node for name in names for node in html.css(f'meta[name="{name}" i], meta[property="{name}"]'))
        return [text for node in nodes if (text := " ".join((node.attributes.get("content") or "").split()))]

    title = [*meta("citation_title", "og:title"), *(" ".join(node.text().split()) for node in html.css("title")), ""][0]
    description = [*meta("citation_abstract", "description", "og:description"), ""][0]
    stated = split_keywords(",".join(meta("citation_keywords", "keywords")), ",;")
    html.strip_tags(["script", "style", "template", "noscript", "nav", "header", "footer", "aside"])
    blocks = (Document("", node.text(separator=" ")[:5000]) for node in html.css("h1, h2, h3, p, li")[:1000])
    common = [
        word for word, count in Counter(w for b in blocks for w in keywords(b)).most_common(KEYWORDS) if count > 1
    ]
    words = [word for word in dict.fromkeys([*stated, *common]) if len(word) <= LONGEST_KEYWORD]
    links = {}
    for node in html.css("a[href]"):
        with suppress(ValueError):
            link = urljoin(page.url, node.attributes.get("href") or "")
            elsewhere = urlsplit(link).hostname != urlsplit(page.url).hostname  # its own site's links say little
            if elsewhere and link.startswith(("http://", "https://")) and len(link) <= m.LONGEST_LINK:
                links[url_key(link)] = link
    return Document(
        page.url,
        title[: m.LONGEST_TITLE],
        description[: m.LONGEST_DESCRIPTION],
        tuple(words[:KEYWORDS]),
        tuple(links.values())[: m.MOST_LINKS],
    )
