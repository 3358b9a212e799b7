"""Times in a table, however they are spelled. One with no zone is taken as UTC."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

import polars as pl
from dateutil import parser

from p2pagent.errors import UserError

_NUMERIC_DATE = r"^([0-9]{1,2})([./-])([0-9]{1,2})[./-][0-9]{2}"
_OTHER_DIGITS = re.compile(r"(?![0-9])\d\d?[./-]")  # its day and month could not be told apart
_ISO_FORMS = ("%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M:%S%.f")
_LATEST = 0xFFFFFFFF
_LONGEST = 100  # characters, with the day's and the zone's names in full


class Times:
    def __init__(self, date_order: str, name: object, all_times: Callable[[], pl.Series]) -> None:
        """`all_times` is called only if the order of day and month must be worked out from the whole file."""
        self._day_first = {"day-first": True, "month-first": False}.get(date_order)
        self._name = name
        self._all_times = all_times

    def seconds(self, texts: pl.Series) -> pl.Series:
        """Since 1970; null for what is no time."""
        seconds = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        if seconds.null_count() < len(seconds):
            seconds = self._from_numbers(seconds, texts)
        for form in _ISO_FORMS:
            if seconds.null_count() > texts.null_count():
                iso = texts.str.replace(" ", "T", literal=True).str.to_datetime(form, strict=False, time_unit="ms")
                seconds = seconds.fill_null(iso.dt.epoch("ms") / 1000)
        if len(spelled := texts.filter(seconds.is_null()).drop_nulls().unique()):
            read = [self._from_words(text) for text in spelled]
            seconds = seconds.fill_null(texts.replace_strict(spelled, read, default=None, return_dtype=pl.Float64))
        return pl.select(pl.when(seconds.is_between(0, _LATEST)).then(seconds)).to_series()

    def _from_numbers(self, numbers: pl.Series, texts: pl.Series) -> pl.Series:
        if len(rounded := texts.filter(texts.str.contains(r"^\d[.,]\d{1,6}[Ee]\+\d+$"))):
            raise UserError(f"{self._name} has times rounded by a spreadsheet, such as {rounded[0]}; save them whole.")
        number = pl.lit(numbers)
        digits_of_a_date = texts.str.contains(r"^(19|20)\d{12}$")
        per_second = pl.when(number < 1e11).then(1).when(number < 1e14).then(1e3).when(number < 1e17).then(1e6)
        spreadsheet_day = number.is_between(20_000, 80_000) & (number != number.floor())
        return pl.select(
            pl.when(spreadsheet_day)
            .then(((number - 25_569) * 86_400).round())  # spreadsheets count days from 1899-12-30
            .when(~digits_of_a_date)
            .then(number / per_second.otherwise(1e9))
        ).to_series()

    def _from_words(self, text: str) -> float | None:
        if len(text) > _LONGEST or _OTHER_DIGITS.match(text):
            return None
        ambiguous = re.match(_NUMERIC_DATE, text)
        day_first = bool(ambiguous) and self._is_day_first(text)
        try:
            moment = parser.parse(text, default=datetime(1, 1, 1), dayfirst=day_first, tzinfos=self._zone)
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        except (ValueError, ArithmeticError):
            return None

    def _zone(self, name: str | None, offset: int | None) -> int | None:
        if name and offset is None:
            raise UserError(f"{self._name} has times in the zone {name}, which is ambiguous; use offsets like +01:00.")
        return offset

    def _is_day_first(self, example: str) -> bool:
        if self._day_first is None:
            parts = self._all_times().str.extract_groups(_NUMERIC_DATE).struct.unnest()
            first_is_day, second_is_day = ((parts[group].cast(pl.Int8) > 12).any() for group in ("1", "3"))
            dotted = (parts["2"].drop_nulls() == ".").all()  # no convention puts the month first with dots
            if first_is_day == second_is_day and (first_is_day or not dotted):
                raise UserError(
                    f"{self._name} has dates such as {example!r} that can be read two ways; "
                    "set date_order to day-first or month-first."
                )
            self._day_first = not second_is_day
        return self._day_first
