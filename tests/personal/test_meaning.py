import shutil
from pathlib import Path

import pytest

from p2pagent import Bookmarks, UserError
from p2pagent.storage import embeddings
from p2pagent.storage.database import Database
from tests.personal.lab import Person

MODEL = "Xenova/all-MiniLM-L6-v2"
TITLES = {
    "Pets": ["Training a puppy", "Why cats purr", "Choosing a hamster"],
    "Money": ["Index funds", "Paying off a mortgage", "Filing taxes"],
}


def keep(bookmarks, titles):
    for folder, within in titles.items():
        for title in within:
            bookmarks.add(f"https://{title.encode().hex()[:20]}.example", folder, title)


@pytest.mark.slow
def test_links_are_filed_by_meaning_and_each_text_is_encoded_once(tmp_path, monkeypatch):
    def filed():
        with Bookmarks(tmp_path, text_model=MODEL) as bookmarks:
            return [bookmarks.classify("urn:x", title)[0].folder for title in ("Dog leash", "Stock dividends")]

    with Bookmarks(tmp_path) as bookmarks:
        keep(bookmarks, TITLES)
    assert filed() == [("Pets",), ("Money",)]
    monkeypatch.setattr(embeddings, "_encoded", None)
    assert filed() == [("Pets",), ("Money",)]


@pytest.mark.slow
def test_peers_with_and_without_a_model_work_together(make_lab):
    lab = make_lab("ann", "bob")
    lab.settings = {"text_model": MODEL}
    ann, bob = Person(lab, "ann", lab.people[0].agent.node.database), lab.people[1]
    keep(ann, TITLES), keep(bob, {"Animals": ["Kitten food", "Dog leash", "Why cats knead"]})
    ann.share("/"), bob.share("/"), ann.sync(), bob.sync()
    assert "Dog leash" in [each.title for each in ann.suggestions("Pets")] and ann.suggested("Money") == []
    assert "Why cats purr" in [each.title for each in bob.suggestions()]


@pytest.mark.slow
def test_a_model_in_a_folder_gives_the_same_vectors_whatever_they_come_with(tmp_path):
    from huggingface_hub import hf_hub_download

    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        shutil.copy(hf_hub_download(MODEL, name), tmp_path / Path(name).name)
    together = embeddings.embed(Database(), str(tmp_path), ["A glacier", "", "long " * 5000])
    assert (together[0] == embeddings.embed(Database(), MODEL, ["A glacier"])[0]).all()
    assert (together**2).sum(axis=1) == pytest.approx([1, 1, 1], abs=0.01)


@pytest.mark.slow
def test_a_missing_or_damaged_model_is_named(tmp_path):
    with pytest.raises(UserError, match="is no folder"):
        embeddings.embed(Database(), str(tmp_path / "nowhere"), ["text"])
    with pytest.raises(UserError, match=r"has no tokenizer\.json"):
        embeddings.embed(Database(), str(tmp_path), ["text"])
    (tmp_path / "tokenizer.json").touch(), (tmp_path / "model.onnx").touch()
    with pytest.raises(UserError, match="is damaged"):
        embeddings.embed(Database(), str(tmp_path), ["text"])


@pytest.mark.slow
def test_the_vector_of_a_text_that_left_the_catalogue_is_deleted():
    database = Database()
    embeddings.embed(database, MODEL, ["A bookmark"])
    for texts in (["Kept", "Withdrawn"], ["Kept"], []):
        embeddings.embed(database, MODEL, texts, whole_catalog=True)
        assert database.value("SELECT count(*) FROM embeddings") == 1 + len(texts)
