"""Harvesting into a home, one harvest at a time."""

from pathlib import Path

from filelock import FileLock, Timeout

from p2pagent.errors import UserError
from p2pagent.library.agent import LibraryAgent
from p2pagent.library.harvesting import Harvested, Harvester
from p2pagent.network.fetching import Fetcher
from p2pagent.progress import Progress
from p2pagent.settings.serving import is_web_url


async def harvest(
    agent: LibraryAgent, home: Path, url: str, whole: bool = False, progress: Progress = lambda *_: None
) -> Harvested:
    if not is_web_url(url):
        raise UserError(f"{url!r} is not an http(s) address; give an OAI-PMH address or a sitemap's.")
    try:
        with FileLock(home / "harvest.lock", blocking=False):
            async with Fetcher() as fetcher:
                return await Harvester(agent, url, fetcher, progress).harvest(whole)
    except Timeout:
        raise UserError(f"Another harvest is running on {home}.") from None
