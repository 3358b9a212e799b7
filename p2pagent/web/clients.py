"""Who is calling the public port, and whether they are calling too often."""

import time
from collections import Counter
from collections.abc import Callable

from aiohttp import web

from p2pagent.network.addresses import Proxies, network_of
from p2pagent.settings.serving import Serving


class Clients:
    def __init__(self, serving: Serving, clock: Callable[[], float] = time.monotonic) -> None:
        self._proxies = Proxies(serving.trusted_proxies)
        self._allowance = serving.writes_per_minute
        self._clock = clock
        self._minute = 0
        self._spent: Counter[tuple[str, str]] = Counter()  # emptied each minute, so no address is kept

    def address(self, request: web.BaseRequest) -> str:
        return self._proxies.client(request.remote or "", ",".join(request.headers.getall("X-Forwarded-For", ())))

    def check(self, request: web.BaseRequest) -> None:
        """Refuse a network that has used up this minute's allowance for this path."""
        if (minute := int(self._clock() // 60)) != self._minute:
            self._minute, self._spent = minute, Counter()
        if self._spent[self._account(request)] >= self._allowance:
            raise web.HTTPTooManyRequests(text="Too many requests from this network.", headers={"Retry-After": "60"})

    def charge(self, request: web.BaseRequest) -> None:
        self._spent[self._account(request)] += 1

    def _account(self, request: web.BaseRequest) -> tuple[str, str]:
        return request.path, network_of(self.address(request))
