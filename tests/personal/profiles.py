"""Other programs' files, as they write them."""

import json
import sqlite3
from itertools import count

from tests.personal.lab import title, url

# The tables and columns of Zotero's published schema that hold a library.
ZOTERO = """
CREATE TABLE libraries (libraryID INTEGER PRIMARY KEY, type TEXT NOT NULL, editable INT NOT NULL DEFAULT 1);
CREATE TABLE groups (groupID INTEGER PRIMARY KEY, libraryID INT NOT NULL UNIQUE, name TEXT NOT NULL);
CREATE TABLE fieldsCombined (fieldID INT PRIMARY KEY, fieldName TEXT NOT NULL);
CREATE TABLE items (itemID INTEGER PRIMARY KEY, itemTypeID INT NOT NULL, libraryID INT NOT NULL, key TEXT NOT NULL,
    dateAdded TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP);
CREATE TABLE itemDataValues (valueID INTEGER PRIMARY KEY, value UNIQUE);
CREATE TABLE itemData (itemID INT, fieldID INT, valueID, PRIMARY KEY (itemID, fieldID));
CREATE TABLE itemAttachments (itemID INTEGER PRIMARY KEY, parentItemID INT, linkMode INT);
CREATE TABLE tags (tagID INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE itemTags (itemID INT NOT NULL, tagID INT NOT NULL, type INT NOT NULL);
CREATE TABLE creators (creatorID INTEGER PRIMARY KEY, firstName TEXT, lastName TEXT, fieldMode INT);
CREATE TABLE itemCreators (itemID INT NOT NULL, creatorID INT NOT NULL, orderIndex INT NOT NULL DEFAULT 0);
CREATE TABLE collections (collectionID INTEGER PRIMARY KEY, collectionName TEXT NOT NULL, parentCollectionID INT,
    libraryID INT NOT NULL, key TEXT NOT NULL);
CREATE TABLE collectionItems (collectionID INT NOT NULL, itemID INT NOT NULL, orderIndex INT NOT NULL DEFAULT 0);
CREATE TABLE deletedItems (itemID INTEGER PRIMARY KEY, dateDeleted DEFAULT CURRENT_TIMESTAMP NOT NULL);
CREATE TABLE deletedCollections (collectionID INTEGER PRIMARY KEY, dateDeleted DEFAULT CURRENT_TIMESTAMP NOT NULL);
"""
_FIELDS = {"title": 1, "url": 13, "DOI": 59, "date": 6, "extra": 16}


class Zotero:
    """Holds its database locked, and never moves its changes out of the -wal file."""

    def __init__(self, path):
        self.run = sqlite3.connect(path, isolation_level=None).executescript
        self._ids = count(1)
        self.run(ZOTERO + "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0;")
        self.run("INSERT INTO libraries (libraryID, type) VALUES (1, 'user'), (2, 'group'), (3, 'feed')")
        self.run("INSERT INTO groups VALUES (7, 2, 'Our lab')")
        for name, number in _FIELDS.items():
            self.run(f"INSERT INTO fieldsCombined VALUES ({number}, '{name}')")

    def collection(self, name, parent="NULL", library=1):
        number = next(self._ids)
        self.run(f"INSERT INTO collections VALUES ({number}, '{name}', {parent}, {library}, 'C{number}')")
        return number

    def item(self, *collections, library=1, **fields):
        item = next(self._ids)
        self.run(f"INSERT INTO items (itemID, itemTypeID, libraryID, key) VALUES ({item}, 2, {library}, 'I{item}')")
        for name, value in fields.items():
            self.run(f"INSERT INTO itemDataValues VALUES ({(number := next(self._ids))}, '{value}')")
            self.run(f"INSERT INTO itemData VALUES ({item}, {_FIELDS[name]}, {number})")
        for collection in collections:
            self.run(f"INSERT INTO collectionItems (collectionID, itemID) VALUES ({collection}, {item})")
        return item

    def close(self):
        self.run.__self__.close()


def links(topic, *numbers):
    return {url(topic, number): title(topic, number) for number in numbers}


def html(tree):
    """From {name: subtree, address: title}."""

    def inner(tree):
        items = (
            f'<DT><A HREF="{key}">{value}</A>' if isinstance(value, str) else f"<DT><H3>{key}</H3>{inner(value)}"
            for key, value in tree.items()
        )
        return f"<DL><p>{''.join(items)}</DL><p>\n"

    return "<!DOCTYPE NETSCAPE-Bookmark-file-1>" + inner(tree)


def chrome(tree):
    """A key "Name#guid" gives a folder or link a lasting id."""

    def node(key, value):
        name, _, guid = key.partition("#")
        if isinstance(value, str):
            return {"type": "url", "url": name, "name": value, "guid": guid, "date_added": "13344473600000000"}
        return {"type": "folder", "name": name, "guid": guid, "children": [node(*each) for each in value.items()]}

    return json.dumps({"roots": {"bookmark_bar": node("Bar", tree), "other": node("Other", {})}, "version": 1})


def placed(bookmarks):
    return {("/".join(link.folder), link.url) for link in bookmarks.links()}
