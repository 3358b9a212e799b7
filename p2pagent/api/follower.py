"""The process that follows a busy log for `serve`: `python -m p2pagent.api.follower LOG`.

It prints the log's state after each step, which also ends it once the server is gone.
"""

import json
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from p2pagent.api.library import Library
from p2pagent.errors import UserError
from p2pagent.library.following import Follower

# Lines are left to gather, since one step for many rewrites far fewer pages of the database than a step for each.
_REST_PER_STEP = 9
_SHORTEST_REST, _LONGEST_REST = 1.0, 4.0


def follow(path: Path) -> None:
    for ending in {"SIGINT", "SIGPIPE"} & vars(signal).keys():
        signal.signal(getattr(signal, ending), signal.SIG_DFL)
    follower = Follower(Library().agent, path)
    while True:
        is_behind, started = False, time.process_time()
        with suppress(UserError):  # the state tells of it
            is_behind = follower.step() and follower.is_behind
        rest = min(_SHORTEST_REST + _REST_PER_STEP * (time.process_time() - started), _LONGEST_REST)
        print(json.dumps(follower.state._replace(rest=rest)), flush=True)
        if not is_behind:
            time.sleep(rest)


if __name__ == "__main__":
    follow(Path(sys.argv[1]))
