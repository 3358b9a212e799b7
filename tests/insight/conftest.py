import pytest

from p2pagent import Library


@pytest.fixture
def library_of(tmp_path, seeded_secrets):
    """A library that has learned these trails, an hour apart. A visit is a document, or (document, action, rating)."""

    def library_of(trails, catalog=(), **settings):
        rows = ["reader,time,document,action,rating"]
        for reader, trail in enumerate(trails):
            for step, visit in enumerate(trail):
                cells = [visit] if isinstance(visit, str) else visit
                rows.append(",".join(map(str, [reader, 1_600_000_000 + 3600 * reader + 60 * step, *cells])))
        library = Library(tmp_path / "home", **settings)
        if catalog:
            (tmp_path / "catalog.csv").write_text("\n".join(["document,title,text,doi", *catalog]))
            library.import_catalog(tmp_path / "catalog.csv")
        if trails:
            (tmp_path / "visits.csv").write_text("\n".join(rows))
            library.learn(tmp_path / "visits.csv")
        return library

    return library_of
