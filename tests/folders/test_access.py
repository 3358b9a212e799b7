import pytest

from p2pagent.folders.access import Audience, Grant, Position, permits, standing

WHO = {"group": Audience("group", "g"), "me": Audience("member", name="me"), "you": Audience("member", name="you")}
PARENTS = {"staff": [], "teacher": ["staff"], "student": [], "tutor": ["teacher", "student"], "guest": []}
ME = standing("me", [Position("g", ["tutor"], PARENTS)])


def grants(text):
    """ "+staff -me!" lets staff read, and denies me the right to modify."""
    return [
        Grant(WHO.get(name) or Audience("role", "g", name), "modify" if word[-1] == "!" else "read", word[0] == "+")
        for word in text.split()
        for name in [word.strip("+-!")]
    ]


@pytest.mark.parametrize(
    ("own", "above", "rights"),
    [
        ("", "", ""),
        ("+you +guest", "", ""),
        ("", "+staff", "read"),
        ("", "+group!", "read modify"),
        ("-group", "+group", ""),
        ("+group", "-group", "read"),
        ("+me -group", "", "read"),
        ("+teacher -staff", "", "read"),
        ("+staff -teacher", "", ""),
        ("+teacher -student", "", ""),
        ("+tutor -student -teacher", "", "read"),
        ("+group", "-me", ""),
        ("-group", "+me", ""),
        ("-me!", "+group!", "read"),
        ("-me", "+group!", ""),
        ("+me", "+group! -me", "read"),
    ],
)
def test_which_rule_wins(own, above, rights):
    chain = [grants(own), grants(above)]
    assert [right for right in ("read", "modify") if permits(right, chain, ME)] == rights.split()
