"""Zotero's `zotero.sqlite`: the user's library and each group's, without feeds, notes and the trash."""

from collections import defaultdict
from sqlite3 import Connection

from p2pagent.folders.document import FolderPath
from p2pagent.formats.bookmarks.databases import tables
from p2pagent.formats.bookmarks.references import Reference, tree_of
from p2pagent.formats.bookmarks.tree import Tree, seconds

# Some types of item have their own name for a field.
_TITLES = ("title", "caseName", "nameOfAct", "subject")
_VENUES = ("publicationTitle", "proceedingsTitle", "bookTitle", "websiteTitle", "blogTitle")

_ITEMS = """
    SELECT itemID, libraryID, key, dateAdded FROM items
    WHERE itemID NOT IN (SELECT itemID FROM deletedItems)
    AND itemID NOT IN (SELECT itemID FROM itemAttachments WHERE parentItemID IS NOT NULL)
    ORDER BY itemID
"""
_FIELDS = """
    SELECT itemID, fieldName, CAST(value AS TEXT)
    FROM itemData JOIN {} USING (fieldID) JOIN itemDataValues USING (valueID)
"""
_AUTHORS = """
    SELECT itemID, trim(coalesce(lastName, '') || ', ' || coalesce(firstName, ''), ', ')
    FROM itemCreators JOIN creators USING (creatorID) ORDER BY itemID, orderIndex
"""
_TAGS = "SELECT itemID, CAST(name AS TEXT) FROM itemTags JOIN tags USING (tagID) WHERE type = 0 ORDER BY name"


def read(database: Connection) -> Tree:
    present, tree = tables(database), Tree()
    tops: dict[int, FolderPath] = {
        n: () for (n,) in database.execute("SELECT libraryID FROM libraries WHERE type = 'user'")
    }
    for library, name in database.execute("SELECT libraryID, name FROM groups"):
        tops[library] = tree.add_folder((), str(name), f"library {library}")
    paths = _collections(database, tree, tops, "deletedCollections" in present)

    def by_item(sql: str) -> dict[int, list[str]]:
        found = defaultdict(list)
        for item, value in database.execute(sql):
            found[item].append(value or "")
        return found

    authors, tags = by_item(_AUTHORS), by_item(_TAGS)
    places: dict[int, list[FolderPath]] = defaultdict(list)
    for item, collection in database.execute("SELECT itemID, collectionID FROM collectionItems"):
        places[item] += [paths[collection]] if collection in paths else []
    fields: dict[int, dict[str, str]] = defaultdict(dict)
    for names in sorted(present & {"fields", "fieldsCombined"}):
        for item, name, value in database.execute(_FIELDS.format(names)):
            fields[item][name] = value or ""
    references = [
        Reference(
            doi=about.get("DOI", ""),
            url=about.get("url", ""),
            title=next(filter(None, map(about.get, _TITLES)), ""),
            abstract=about.get("abstractNote", ""),
            keywords=tuple(tags[item]),
            authors=tuple(authors[item]),
            date=about.get("date", ""),
            venue=next(filter(None, map(about.get, _VENUES)), ""),
            note=about.get("extra", ""),
            folders=places[item] or [tops[library]],
            added=seconds(added),
            mark=f"{library}/{key}",
        )
        for item, library, key, added in database.execute(_ITEMS)
        if library in tops and (about := fields[item])  # notes and annotations have no fields
    ]
    return tree_of(references, tree).filed_by_tags()


def _collections(database: Connection, tree: Tree, tops: dict[int, FolderPath], trash: bool) -> dict[int, FolderPath]:
    sql = "SELECT parentCollectionID, collectionID, libraryID, key, collectionName FROM collections"
    sql += " WHERE collectionID NOT IN (SELECT collectionID FROM deletedCollections)" * trash
    children = defaultdict(list)
    for parent, *collection in database.execute(sql + " ORDER BY collectionID"):
        children[parent].append(collection)
    paths: dict[int, FolderPath] = {}

    def walk(parent: int | None) -> None:
        for number, library, key, name in children[parent]:
            if library in tops:
                above = tops[library] if parent is None else paths[parent]
                paths[number] = tree.add_folder(above, str(name), f"{library}/{key}")
                walk(number)

    walk(None)
    return paths
