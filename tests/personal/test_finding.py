import pytest

from p2pagent import Library, UserError
from p2pagent.network.messages import AskRelated, Related, RelatedDocument
from p2pagent.personal import messages, mirror, models
from tests.personal.lab import Person, serving, title, url


def test_nothing_is_suggested_until_it_is_shared(lab):
    ann = lab.people[0]
    ann.sync()
    assert ann.suggested() == []


@pytest.mark.parametrize("shares", [True, False], ids=["asking", "pulling"])
def test_documents_reach_the_matching_folder(lab, shares):
    ann, bob, _ = lab.people
    bob.share("Hobbies")
    if shares:
        ann.share("/")
    ann.sync()
    assert set(ann.suggested("Bees")) == {url("bees", n) for n in range(3, 7)}
    assert set(ann.suggested("Sky")) == {url("stars", n) for n in range(3, 6)}
    assert bool(lab.messages("ann", "ask-folders")) == shares
    assert all(fetch.get("everything", False) != shares for _, fetch in lab.messages("ann", "fetch-pages"))
    first = ann.suggestions("Bees")[0]
    assert [(source.member, source.folder) for source in first.sources] == [("bob", ("Hobbies", "Apiary"))]
    assert "1 link in common" in first.reason
    (colleague,) = ann.community("Bees")
    assert (colleague.their_folder, colleague.correlation) == (("Hobbies", "Apiary"), 1)


def test_only_matching_folders_are_fetched_and_only_once(lab):
    ann, bob, _ = lab.people
    bob.keep("Kitchen", "bread", range(4))
    ann.share("/"), bob.share("/")
    ann.sync(), ann.sync()
    pages = [page["path"][-1] for _, reply in lab.messages("bob", "pages") for page in reply.get("pages", ())]
    assert sorted(pages) == ["Apiary", "Astronomy"]


def test_an_empty_folder_gets_suggestions_by_its_name(lab):
    ann, bob, _ = lab.people
    bob.keep("Kitchen", "bread", range(4))
    bob.share("Kitchen")
    ann.add_folder("Sourdough baking")
    ann.sync()
    assert url("bread", 0) in ann.suggested("Sourdough baking")
    assert ann.suggested("Bees") == []


def test_verdicts_change_trust_and_undo_restores_it(lab):
    ann, bob, cy = lab.people
    cy.keep("Hives", "bees", range(7, 10))
    bob.share("/"), cy.share("/"), ann.sync()
    assert ann.trust("Bees") == {"bob": 0.25, "cy": 0.25}
    ann.accept(url("bees", 7)), ann.reject(url("bees", 3))
    assert ann.trust("Bees")["cy"] > 0.25 > ann.trust("Bees")["bob"]
    assert ann.suggestions("Bees")[0].sources[0].member == "cy"
    ann.undo(), ann.undo()
    assert ann.trust("Bees") == {"bob": 0.25, "cy": 0.25}
    assert {url("bees", 3), url("bees", 7)} <= set(ann.suggested())


def test_a_rejection_holds_under_any_spelling_and_after_a_restart(lab):
    ann, bob, cy = lab.people
    bob.share("/"), ann.sync()
    ann.reject("BEES.example/3/")
    ann.delete(url("bees", 0))
    for number in (0, 1, 3):
        cy.add(f"http://www.bees.example/{number}/?utm_source=x", "Hives", title("bees", number))
    cy.keep("Hives", "bees", [9])
    cy.share("/")
    ann = ann.restarted()
    ann.sync()
    assert set(ann.suggested("Bees")) == {url("bees", n) for n in (4, 5, 6, 9)}


def test_a_rejection_lowers_documents_like_it(lab):
    ann, bob, _ = lab.people
    for number in (1, 2):
        bob.add(f"https://shop.example/{number}", "Hobbies/Apiary", "honey hive discount coupon sale")
    bob.share("/"), ann.sync()

    def against_others():
        scores = {each.url: each.score for each in ann.suggestions("Bees")}
        return scores["https://shop.example/2"] / scores[url("bees", 4)]

    before = against_others()
    ann.reject("https://shop.example/1")
    assert against_others() < before / 2


def test_accepting_into_another_folder(lab):
    ann, bob, _ = lab.people
    bob.share("/"), ann.sync(), ann.suggestions()
    ann.accept(url("bees", 3), into="Later")
    assert [link.url for link in ann.links("Later")] == [url("bees", 3)]
    with pytest.raises(UserError, match="not among the suggestions"):
        ann.accept(url("bees", 3))


@pytest.mark.parametrize("how", ["unshare", "deny", "pause", "remove"])
def test_revoking_withdraws_suggestions(lab, how):
    ann, bob, _ = lab.people
    bob.share("Hobbies"), ann.sync()
    assert ann.suggested()
    match how:
        case "unshare":
            bob.unshare("Hobbies")
        case "deny":
            bob.share("Hobbies", member="ann", allow=False)
        case "pause":
            bob.membership.groups.pause(ann.id, True)
        case "remove":
            ann.membership.groups.remove(ann.agent.node.directory.find_group(None).group, bob.id)
    ann.sync()
    with pytest.raises(UserError, match="not among"):
        ann.accept(url("bees", 3))
    assert ann.suggested() == [] == ann.agent.mirror.pages()
    assert ann.community() == []


def test_changes_arrive_with_no_command(lab):
    ann, bob, _ = lab.people
    serving(lab, 10)
    bob.share("Hobbies")
    serving(lab, 10)
    assert url("bees", 3) in ann.suggested()
    bob.keep("Hobbies/Apiary", "bees", [20])
    bob.share(url=url("bees", 3), allow=False)
    serving(lab, 10)
    assert url("bees", 20) in ann.suggested()
    assert url("bees", 3) not in ann.suggested()
    lab.opened.clear()
    serving(lab, 30)
    assert not lab.messages("ann", "fetch-pages")


def test_a_dead_member_delays_no_other_and_is_tried_again(lab):
    ann, bob, cy = lab.people
    cy.keep("Hives", "bees", [8, 9])
    bob.share("/"), cy.share("/")
    lab.network.away.add("bob")
    serving(lab, 2, [ann])
    assert set(ann.suggested()) == {url("bees", 8), url("bees", 9)}
    assert ann.sync() == {"bob": "it does not answer; its folders will come through a mailbox", "cy": None}
    lab.network.away.clear()
    serving(lab, 30, [ann])
    assert url("bees", 3) in ann.suggested()


@pytest.mark.parametrize(("ask", "asked"), [("community", {"bee0", "bee1"}), ("everyone", None)])
@pytest.mark.slow
def test_after_the_first_round_a_folder_asks_its_community(make_lab, ask, asked):
    others = ["bee0", "bee1", "star0", "star1", "star2"]
    lab = make_lab("ann", *others, ask=ask, explore_share=0)
    ann = lab.people[0]
    for at, person in enumerate(lab.people):
        person.keep("Mine", "stars" if "star" in person.name else "bees", range(3 * at, 3 * at + 4))
        person.share("/")
    ann.sync()
    assert {to for to, _ in lab.messages("ann", "ask-folders")} == set(others)
    lab.opened.clear()
    ann.sync()
    assert {to for to, _ in lab.messages("ann", "ask-folders")} == (asked or set(others))
    newcomer = lab.admit("new")
    newcomer.keep("Hives", "bees", [40, 41])
    newcomer.share("/"), ann.sync()
    assert "new" in ann.trust("Mine")


@pytest.mark.parametrize("openly", [True, False])
def test_members_refer_to_those_who_openly_helped_them(lab, openly):
    ann, bob, cy = lab.people
    cy.keep("Hives", "bees", [8, 9])
    cy.share("/", member=None if openly else "bob")
    bob.share("/"), bob.sync(), bob.suggestions(), bob.accept(url("bees", 8))
    ann.share("/"), ann.sync()
    answers = [answer for to, reply in lab.messages("bob", "folders") if to == "ann" for answer in reply["answers"]]
    assert [each for answer in answers for each in answer.get("referrals", ())] == [cy.id] * openly


def test_a_large_folder_comes_in_several_messages(lab, monkeypatch):
    ann, bob, _ = lab.people
    monkeypatch.setattr(messages, "MESSAGE_BUDGET", 5000)
    bob.keep("Hobbies/Apiary", "bees", range(7, 250))
    bob.share("Apiary")
    assert len(ann.browse("bob")[0].bookmarks) == 248
    assert len(lab.messages("bob", "pages")) == 3


def test_a_member_past_its_quota_is_refused(lab, monkeypatch):
    ann, bob, _ = lab.people
    monkeypatch.setattr(mirror, "QUOTA_BYTES", 100)
    bob.share("/")
    assert "shares more than" in ann.sync()["bob"]
    assert ann.agent.mirror.pages() == []


def test_a_library_is_asked_about_shared_folders_only(lab):
    ann, library = lab.people[0], lab.admit("archive", "library")
    found = RelatedDocument("https://archive.example/9", "Wintering colonies"), RelatedDocument("javascript:x", "honey")
    library.node.handle(AskRelated, lambda *_: Related(found))
    ann.share("Bees"), ann.sync()
    assert [asked["urls"] for _, asked in lab.messages("ann", "ask-related")] == [[url("bees", n) for n in range(3)]]
    (suggestion,) = ann.suggestions()
    assert (suggestion.folder, suggestion.url, suggestion.sources[0].member) == (("Bees",), found[0].url, "archive")
    assert "readers" in suggestion.reason


def test_a_library_that_shares_bookmarks_is_asked_about_them_too(lab):
    ann, keeper, founder = lab.people[0], Person(lab, "archive"), lab.people[0].membership
    invitation = founder.groups.invite(founder.node.directory.find_group(None).group, 60)
    groups = keeper.membership.groups
    keeper.converse(groups.join(invitation, groups.card("library", "archive")))
    related = RelatedDocument("https://archive.example/9", "Wintering colonies")
    keeper.agent.node.handle(AskRelated, lambda *_: Related((related,)))
    ann.share("Bees"), ann.sync()
    assert "archive" not in dict(lab.messages("ann", "ask-folders"))
    keeper.keep("Hives", "bees", [8, 9])
    keeper.share("/"), keeper.sync()
    for _ in range(2):  # neither kind of answer displaces the other
        ann.sync()
        assert set(ann.suggested()) == {related.url, url("bees", 8), url("bees", 9)}
    assert url("bees", 0) in keeper.suggested()
    keeper.share("/", allow=False), ann.sync()
    assert ann.suggested() == [related.url]


def test_a_large_view_is_learned_in_the_background_and_asked_again(lab, monkeypatch):
    monkeypatch.setattr(models, "QUICKLY_LEARNED", 3)
    ann, bob, _ = lab.people
    ann.share("Bees"), bob.share("/"), ann.sync()
    bob.share(url=url("bees", 3), allow=False)
    ann.keep("Bees/Stars", "stars", [0, 1])
    lab.opened.clear()
    serving(lab, 15)
    replies = [reply for to, reply in lab.messages("bob", "folders") if to == "ann"]
    assert replies[0] == {"type": "folders", "answers": [], "later": True}
    assert any(answer.get("matches") for answer in replies[-1]["answers"])
    assert url("stars", 4) in ann.suggested()
    assert url("bees", 3) not in ann.suggested()


def test_a_document_is_not_offered_again_where_it_fits_far_worse(lab):
    ann, bob, _ = lab.people
    ann.add(url("bees", 6), "Sky", title("bees", 6))  # misfiled, which ties Sky to Bob's bees
    bob.share("/"), ann.sync()
    assert [each.folder for each in ann.suggestions() if each.url == url("bees", 3)] == [("Bees",)]


def test_a_real_library_suggests_what_its_readers_associate(lab, tmp_path):
    ann, site = lab.people[0], "https://archive.example"
    visits = [
        f"{reader},2024-05-01T10:0{at}:00Z,{name}" for reader in "abc" for at, name in enumerate(["kept", "next"])
    ]
    (tmp_path / "visits.csv").write_text("\n".join(["reader,time,document", *visits]))
    (tmp_path / "catalog.csv").write_text(
        f"document,title,text,url\nkept,A,a,{site}/kept\nnext,Wintering,b,{site}/next"
    )
    with Library(site_url=site) as library:
        library.membership = lab.admit("archive", "library", library.home.settings)
        library.import_catalog(tmp_path / "catalog.csv"), library.learn(tmp_path / "visits.csv")
        ann.add(f"{site}/kept", "Bees"), ann.share("Bees"), ann.sync()
    assert [(each.url, each.title) for each in ann.suggestions()] == [(f"{site}/next", "Wintering")]
