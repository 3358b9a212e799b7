from pathlib import Path

import pytest

from p2pagent.settings.text import toml_value
from p2pagent.simulation.loading import KEYS, built_in, load
from p2pagent.simulation.summary import estimate


def test_every_built_in_scenario_is_valid_and_described(simulate):
    listed = simulate("--list")["scenarios"]
    assert {"library", "faults", "bookmarks", "folders", "misbehaviour", "scale"} <= {x["name"] for x in listed}
    assert all(each["about"] and load(each["name"]).points() for each in listed)
    assert "maps --help" in simulate("--list maps", fails=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("peers = 1", "peers cannot be 1; it must be a whole number from 2 to 10,000."),
        ("peers = true", "peers cannot be true"),
        ("peer = 3", "no key peer; did you mean peers?"),
        ("[faults]\nloss = 20", "faults.loss cannot be 20; it must be a number from 0 to 0.6."),
        ("[faults]\nloss = nan", "faults.loss cannot be nan"),
        ("[faults]\nmeteors = 1", "no key faults.meteors; there are faults.delay_seconds"),
        ("[faults]\npartition_rounds = [9]", "names round 9, but rounds is 4"),
        ("[fault]\nloss = 0.1", "no table [fault]; the tables are"),
        ("faults = 3", "faults must be a table"),
        ('[reading]\nspread = "evenly"', "it must be one of clustered, random, uneven."),
        ("[settings]\nrow_limit = -1", "row_limit cannot be -1"),
        ("[settings]\nrowlimit = 1", "did you mean row_limit?"),
        ("[sweep]\nloss = 0.1", "sweep of faults.loss must be a list"),
        ("[sweep]\nloss = [0.1, 7]", "faults.loss cannot be 7"),
        ('experiment = "folders"\nvisits = "log"', "reading.visits is for the experiments library"),
        ("peers = ", "not valid TOML"),
    ],
)
def test_a_bad_file_names_the_key_and_what_it_may_be(simulate, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    said = simulate("bad.toml", fails=True)
    assert "bad.toml" in said
    assert message in said


def test_an_unknown_name_lists_the_known_ones(simulate):
    assert ", ".join(built_in()) in simulate("libary", fails=True)


def test_files_are_found_beside_the_scenario(tmp_path):
    (tmp_path / "mine.toml").write_text('\ufeff[reading]\nvisits = "visits.csv"')
    ((_, scenario),) = load(str(tmp_path / "mine.toml")).points()
    assert scenario.reading.visits == str(tmp_path / "visits.csv")


def test_sweeps_make_a_grid_and_a_set_key_leaves_it():
    study = load("scale").changed({}, {"row_limit": [5, 0], "loss": [0, 0.1]})
    assert len(study.points()) == 20
    found = [
        (s.peers, s.agent_settings.keeping.row_limit, s.faults.loss) for _, s in study.changed({"peers": 7}).points()
    ]
    assert found == [(7, 5, 0), (7, 5, 0.1), (7, 0, 0), (7, 0, 0.1)]


def test_intervals_are_students():
    assert estimate([1, 2, 3]).margin == pytest.approx(4.303 / 3**0.5, rel=1e-3)
    assert estimate([1]).margin is None


def test_every_key_is_documented_with_its_default():
    manual = (Path(__file__).parents[2] / "docs" / "simulations.md").read_text()
    assert [key for key, field in KEYS.items() if f"| `{key}` | `{toml_value(field.default)}` |" not in manual] == []
