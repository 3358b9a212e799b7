import pytest

from p2pagent import UserError
from p2pagent.logs.reading import batches
from p2pagent.logs.sources import recognise
from p2pagent.settings import Settings

WHEN = 1_707_056_100  # 4 February 2024, 14:15 UTC


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        (file := tmp_path / "visits.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        ((batch, dropped),) = batches(recognise([file], Settings().updated(settings)), lambda *_: None)
        rows = zip(batch.reader, batch.time, batch.document, batch.action, batch.rating, strict=True)
        visits = [(batch.readers[r], t, batch.documents[d], a, None if x != x else x) for r, t, d, a, x in rows]
        return visits, dropped["malformed"]

    return read


@pytest.mark.parametrize(
    "text",
    [
        f"reader,time,document,action,rating\nr,{WHEN},é 1,download,4.5\nr,{WHEN},007,,\n",
        f"\ufeffReader;TIME;Document;Action;Rating\r\nr;{WHEN};é 1;Download;4,5\r\n;;;;\r\nr;{WHEN};007;;NA\r\n",
        f'Visits, 2024\n\n"rating"\t"note"\t"action"\t"document"\t"time"\t"reader"\n'
        f'4.5\t"a\tb"\tdownload\t"é 1"\t{WHEN}\tr\n'
        f"\t\tview\t007\t{WHEN}\tr",
        f'reader, time, document, action, rating\nr, {WHEN}, "é 1", download, "4,5"\n\n'
        f"reader, time, document, action, rating\nr, {WHEN}, 007\n",
    ],
)
def test_a_table_as_people_save_it(read, text):
    assert read(text) == ([("=r", WHEN, "é 1", 2, 4.5), ("=r", WHEN, "007", 0, None)], 0)


@pytest.mark.parametrize(
    "spelled",
    [
        f"{WHEN}000",
        "2024-02-04T14:15:00Z",
        "2024-02-04 14:15:00.000",
        "2024-02-04T15:15:00+01:00",
        "2024-02-04 14:15",
        "2024/02/04 14:15:00",
        "04.02.2024 14:15",
        "4 Feb 2024 14:15",
        "February 4 2024 2:15 PM",
        "20240204141500",
        "45326.59375",
    ],
)
def test_spellings_of_a_time(read, spelled):
    assert read(f"reader,time,document\nr,{spelled},a\n")[0][0][1] == WHEN


def test_day_and_month_are_never_guessed(read):
    table = "reader,time,document\nr,{},a\n"
    with pytest.raises(UserError, match=r"04/02/2024 14:15.*date_order"):
        read(table.format("04/02/2024 14:15"))
    assert read(table.format("04/02/2024 14:15"), date_order="day-first")[0][0][1] == WHEN
    assert read(table.format("02/04/2024 14:15") + "r,02/25/2024 10:00,b\n")[0][0][1] == WHEN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("reader,time,document\nr,1.70706E+09,a\n", "rounded by a spreadsheet"),
        ("reader,time,document\nr,2024-02-04 14:15 CST,a\n", "zone CST"),
        (f"reader,time,document\nr,{WHEN},café\n".encode("cp1252"), "UTF-8"),
        ("reader,time,document,Time\n", "two columns called time"),
        ("user,time,document\n", "without the column reader"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(read, text, cause):
    with pytest.raises(UserError, match=cause):
        read(text)


def test_a_malformed_row_spoils_only_itself(read):
    rows = ["r,soon,a", "r,14:15,a", f",{WHEN},a", f"r,{WHEN}", f"r,{WHEN},a,rate,good", f'r,"{WHEN},a', f"r,{WHEN},b"]
    assert read("\n".join(["reader,time,document,action,rating", *rows])) == ([("=r", WHEN, "b", 0, None)], 6)


def test_a_cell_of_several_lines_is_one_cell(tmp_path):
    (file := tmp_path / "visits.csv").write_text(
        'note,reader,time,document\n"one,\ntwo",r,1700000000,a\n,r,1700000060,b\n'
    )
    ((batch, dropped),) = batches(recognise([file], Settings()), lambda *_: None)
    assert (batch.readers, batch.documents, +dropped) == (["=r"], ["a", "b"], {})
