import pytest

from p2pagent import UserError
from p2pagent.network.fetching import Fetcher
from tests.support.oai import Site


@pytest.mark.parametrize(("location", "cause"), [("http://[", "not an address"), ("/a", "in a circle")])
async def test_a_redirect_that_leads_nowhere_is_named(location, cause):
    with Site() as site, pytest.raises(UserError, match=cause):
        site.replies["/a"] = (302, {"Location": location}, "")
        async with Fetcher() as fetcher:
            await fetcher.get(f"{site.address}/a")
