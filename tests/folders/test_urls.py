import pytest
from hypothesis import given
from hypothesis import strategies as st

from p2pagent.documents.terms import folded_words
from p2pagent.documents.text import letter_counts, word_counts
from p2pagent.documents.urls import url_key, web_address
from p2pagent.folders.document import parse_path, path_text

SPELLINGS = [
    ["https://a.org/x", "http://www.A.org:80/x/", "a.org/x#part", " https://a.org/x/index.html?utm_source=n&fbclid=1"],
    ["https://a.org/X"],
    ["https://a.org:8080/x", "a.org:8080/x"],
    ["https://a.org/x?p=1&q=2", "https://a.org/x?q=2&gclid=9&p=1"],
    ["https://a.org/x?p=2"],
    ["https://a.org/#/inbox"],
    ["https://a.org/#/sent"],
    ["https://a.org/é", "https://a.org/%C3%A9"],
    ["https://a.org/x/y"],
    ["https://a.org/x%2Fy"],
    ["10.1234/Ab", "doi:10.1234/ab", "http://dx.doi.org/10.1234%2FAB", "https://press.org/doi/full/10.1234/ab"],
    ["arXiv:2101.00001", "https://arxiv.org/pdf/2101.00001v2.pdf", "https://doi.org/10.48550/arXiv.2101.00001"],
    ["arxiv.org/abs/hep-th/9901001v1", "arxiv:hep-th/9901001"],
    ["file:///x"],
]


def test_spellings_share_a_key_and_documents_do_not():
    keys = [{url_key(spelling) for spelling in document} for document in SPELLINGS]
    assert [len(each) for each in keys] == [1] * len(SPELLINGS)
    assert len(set().union(*keys)) == len(SPELLINGS)


@pytest.mark.parametrize("address", ["javascript:alert(1)", " JavaScript://a.org/%0Aalert(1)", "data:,x", "//a.org"])
def test_other_schemes_are_no_web_address(address):
    assert web_address(address) is None


@given(st.builds(str.__add__, st.sampled_from(["", "http://", "10.1234/", "https://[", "a.org"]), st.text()))
def test_any_text_has_a_key_and_leads_only_to_the_web(text):
    assert url_key(text) == url_key(f" {text} ")
    assert (web_address(text) or "http://").lower().startswith(("http://", "https://"))


@given(st.lists(st.text("a/\\ é", min_size=1).map(str.strip).filter(bool)).map(tuple))
def test_a_path_can_be_typed_as_it_is_shown(path):
    assert parse_path(path_text(path)) == path


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Café_C++ and c#", "cafe c++ and c#"),
        ("हिन्दी भाषा, தமிழ்_மொழி", "हिन्दी भाषा தமிழ் மொழி"),
        ("كِتَاب שָׁלוֹם", "كتاب שלום"),
        ("ガイド 한국어", "ガイド 한국어"),
    ],
)
def test_words_stay_whole_in_any_script(text, expected):
    assert folded_words(text) == expected.split()


def test_features_count_within_words_and_within_texts():
    texts = ["Café", "", "cafe", "ab cd"]
    letters, words = letter_counts(texts), word_counts(texts)
    assert letters.sum(axis=1).tolist() == [4 + 3 + 2, 0, 4 + 3 + 2, 2 * (2 + 1)]
    assert words.sum(axis=1).tolist() == [1, 0, 1, 3]
    assert (letters[[0]] != letters[[2]]).nnz == 0 == (words[[0]] != word_counts(["CAFE"])).nnz
