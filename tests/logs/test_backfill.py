import gzip
import shutil
from random import Random

import pytest

from p2pagent import Library, UserError
from p2pagent.logs import reading
from p2pagent.storage import sheets
from tests.support.cluster import dask_cluster
from tests.support.logs import line
from tests.support.network import sums_of

TIGHT = {"row_limit": 6, "keep_visits": 1000, "network_cap": 3}  # each makes the order of learning matter


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Four logs, whose readers go on from one into the next, and a table. Each is a batch of its own."""
    monkeypatch.setattr(reading, "BATCH_VISITS", 100)
    monkeypatch.setattr(sheets, "_HELD_BYTES", 24_000)
    random, paths = Random(0), [tmp_path / name for name in ("log.3.gz", "log.2.gz", "log.1", "log", "visits.csv")]
    for number, path in enumerate(paths[:4]):
        seconds = range(2000 * number, 2000 * (number + 1), 5)
        readers = (f"192.0.{random.randrange(5)}.{second // 100 + random.randrange(9)}" for second in seconds)
        text = "".join(map(line, readers, seconds, (f"/{random.randrange(40)}" for _ in seconds))).encode()
        path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    rows = (f"{n // 4},{1_700_003_000 + 40 * n},/{random.randrange(40)}\n" for n in range(200))
    paths[4].write_text("".join(["reader,time,document\n", *rows]))
    return paths


@pytest.fixture
def learned(tmp_path):
    """What a fresh home makes of some files: its stored rows, and where the lines went. All have the same secrets."""
    (tmp_path / "first.csv").write_text("reader,time,document\nsomeone,1600000000,/0\n")
    with Library(tmp_path / "fresh") as library:
        library.learn(tmp_path / "first.csv")

    def learned(paths, **options):
        shutil.rmtree(tmp_path / "home", ignore_errors=True)
        with Library(shutil.copytree(tmp_path / "fresh", tmp_path / "home"), **TIGHT) as library:
            lines = library.learn(*paths, **options)
            return library.agent.database.rows("SELECT document, entries FROM rows"), lines

    return learned


def test_the_order_in_which_files_are_named_changes_nothing(files, learned):
    rows, lines = expected = learned(files)
    assert len(rows) == 40
    assert lines["learned"] > TIGHT["keep_visits"]
    assert lines["network_cap"] > 0
    for order in (files[::-1], Random(1).sample(files, 5)):
        assert learned(order) == expected


def test_trails_dropped_in_a_backfill_survive_relearning(files, tmp_path):
    with Library(tmp_path / "home", keep_visits=1000, row_limit=0) as library:
        library.learn(*files)
        before = sums_of(library.agent, at=2e9)
        assert library.status().kept_visits <= 1000
        with library.agent.database.transaction():
            library.agent.memory.relearn()
        assert sums_of(library.agent, at=2e9) == pytest.approx(before, rel=1e-4)


def test_a_file_that_breaks_off_undoes_the_whole_backfill(files, tmp_path):
    lines = (line("192.0.2.1", 9000 + second, f"/{Random(second).random()}") for second in range(2000))
    (broken := tmp_path / "latest.gz").write_bytes(gzip.compress("".join(lines).encode())[:-50])
    with Library(tmp_path / "home") as library:
        with pytest.raises(UserError, match="damaged or incomplete"):
            library.learn(*files, broken)
        assert library.status().documents == 0
        assert library.learn(*files)["already_learned"] == 0


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_rows(files, learned):
    with dask_cluster() as scheduler:
        assert learned(files[::-1], scheduler=scheduler) == learned(files)
