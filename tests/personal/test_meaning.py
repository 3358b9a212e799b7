import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from p2pagent import Bookmarks, UserError
from p2pagent.personal.agent import PRUNE_SECONDS
from p2pagent.storage import embedding_keys, embeddings
from p2pagent.storage.database import Database
from tests.personal.lab import Person, serving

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
def test_links_are_filed_by_meaning_and_each_bookmark_is_encoded_once(tmp_path, monkeypatch):
    def filed():
        with Bookmarks(tmp_path, text_model=MODEL) as bookmarks:
            return [bookmarks.classify("urn:x", title)[0].folder for title in ("Dog leash", "Stock dividends")]

    with Bookmarks(tmp_path) as bookmarks:
        keep(bookmarks, TITLES)
    assert filed() == [("Pets",), ("Money",)]
    encoded, real = [], embeddings._encoded
    monkeypatch.setattr(embeddings, "_encoded", lambda m, texts: encoded.extend(texts.values()) or real(m, texts))
    assert filed() == [("Pets",), ("Money",)]
    assert encoded == ["Dog leash", "Stock dividends"]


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


@pytest.fixture
def any_model(monkeypatch):
    """For tests of which vectors are kept, whatever they are."""
    encoder = SimpleNamespace(encode=lambda texts: [np.full(4, 0.5, np.float16)] * len(texts))
    monkeypatch.setattr(embeddings, "_encoder", lambda _: encoder)
    return "any"


def stored(database, *texts):
    keys = database.column("SELECT key FROM embeddings")
    return [text for text in texts if embedding_keys.key_of("bookmark", "any", text) in keys]


def test_vectors_go_with_what_a_member_unshares_or_deletes(make_lab, any_model):
    lab = make_lab("ann", "bob", text_model=any_model)
    ann, bob = lab.people
    keep(ann, TITLES), keep(bob, {"Animals": ["Kitten food", "Dog leash"], "Secret": ["A plan"]})
    texts = "Why cats purr", "Kitten food", "Dog leash", "A plan", "Secret Secret"
    bob.share("Animals"), bob.share("Secret"), ann.sync(), ann.suggestions(), ann.agent.meanings.prune()
    assert stored(ann.agent.node.database, *texts) == list(texts)
    bob.unshare("Secret"), bob.delete(bob.links("Animals")[1].url)
    serving(lab, PRUNE_SECONDS + 1)
    assert stored(ann.agent.node.database, *texts) == ["Why cats purr", "Kitten food"]


def test_vectors_go_with_the_owners_texts_even_in_a_command_without_the_model(tmp_path, any_model):
    texts = "Training a puppy", "Why cats purr", "Index funds", "Money Money", "Only asked about"
    with Bookmarks(tmp_path, text_model=any_model) as bookmarks:
        keep(bookmarks, TITLES)
        bookmarks.classify("urn:x", "Only asked about")
        assert stored(bookmarks.home.database, *texts) == list(texts)
    with Bookmarks(tmp_path) as bookmarks:
        bookmarks.delete_folder("Money")
        bookmarks.rename(bookmarks.links("Pets")[0].url, "Training a dog")
    with Bookmarks(tmp_path) as bookmarks:
        assert stored(bookmarks.home.database, *texts) == ["Why cats purr"]
