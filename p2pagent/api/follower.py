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

_REST_SECONDS = 1.0  # a step costs much the same for a few lines as for a thousand, so they are left to gather


def follow(path: Path) -> None:
    for ending in {"SIGINT", "SIGPIPE"} & vars(signal).keys():
        signal.signal(getattr(signal, ending), signal.SIG_DFL)
    follower = Follower(Library().agent, path)
    while True:
        is_behind = False
        with suppress(UserError):  # the state tells of it
            is_behind = follower.step() and follower.is_behind
        print(json.dumps(follower.state), flush=True)
        if not is_behind:
            time.sleep(_REST_SECONDS)


if __name__ == "__main__":
    follow(Path(sys.argv[1]))
