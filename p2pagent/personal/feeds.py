"""A folder's suggestions, for a feed reader."""

from p2pagent.documents.urls import url_key, web_address
from p2pagent.folders.document import path_text
from p2pagent.formats.bookmarks import atom
from p2pagent.personal import reports
from p2pagent.personal.agent import PersonalAgent


def feed(agent: PersonalAgent, folder: int) -> str:
    """Of a folder and those below it, with each document once, where it fits best."""
    collection, items = agent.collection.current(), dict[str, atom.Item]()
    for each in sorted(reports.suggestions(agent, collection.subtree(folder)), key=lambda each: -each.score):
        key, members = url_key(each.url), ", ".join(dict.fromkeys(source.member for source in each.sources))
        summary = f"{each.description}\n\nFor {path_text(each.folder)}. {each.reason}".strip()
        address = web_address(each.url) or ""
        items.setdefault(key, atom.Item(key, each.title or each.url, address, summary, members, path_text(each.folder)))
    title = f"Suggestions for {path_text(collection.paths[folder])}" if folder else "Suggestions"
    ranked_at = agent.node.database.fact("bookmarks_ranked_at", 0)
    return atom.write(f"p2pagent:{agent.node.id}/{folder}", title, ranked_at, items.values())
