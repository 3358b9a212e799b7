from p2pagent.storage.database import Database


class DocumentStore:
    def __init__(self, database: Database) -> None:
        self._db = database

    def count(self) -> int:
        return 0
