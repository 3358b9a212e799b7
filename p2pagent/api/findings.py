"""What a check of the installation found."""

from functools import partial
from typing import Literal

import msgspec


class Finding(msgspec.Struct):
    level: Literal["ok", "warning", "fault"]
    check: str
    finding: str
    fix: str = ""


good, warning, fault = partial(Finding, "ok"), partial(Finding, "warning"), partial(Finding, "fault")
