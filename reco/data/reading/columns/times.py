"""Columns of timestamps, as microseconds since 1970. A time without a zone is taken as UTC."""

import re
import warnings
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from reco.arrays import Floats, Ints
from reco.data.reading.columns.cells import Parsed, distinct, is_missing, is_text, plain_column
from reco.data.reading.columns.numbers import numbers_in
from reco.data.timing import DAY
from reco.errors import InputError

_NO_TIME = np.iinfo(np.int64).min
_LIMITS = -25_567 * DAY, 84_006 * DAY  # The years 1900 and 2200.
_MOST_SPELLINGS = 20
_TWELVE_HOURS = re.compile(r"(?<![\d:])(\d\d?)(:[\d:.]+)? ?([aApP])\.?[mM]\b\.?")
# Hours from UTC, for the names that mean one zone only.
_ZONES = {"UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10}
_ZONES |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
# From 1973 on, a Unix time's size tells its unit: each is listed with the size at which it begins.
_UNITS = {"seconds": 0, "milliseconds": 1e11, "microseconds": 1e14, "nanoseconds": 1e17}


def parse_times(
    column: pa.ChunkedArray, where: str, day_first: bool | None = None, spelling: str | None = None
) -> Parsed:
    column = plain_column(column)
    if spelling and (is_text(column) or pa.types.is_integer(column.type)):
        texts, codes = distinct(column)
        try:
            return _checked(_with_format(texts, spelling), is_missing(texts)).take(codes)
        except ValueError as error:
            raise InputError(f"`time_format`: {error}.") from None
    if is_text(column):
        column = _typed_if_regular(column)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        exact = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
        filled = exact.fill_null(_NO_TIME) if exact.null_count else exact
        return _checked(filled.to_numpy(), column.is_null().to_numpy())
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        numbers = column.to_numpy()
        times, unit = _from_numbers(numbers, where)
        return _checked(times, np.isnan(numbers), unit)
    if pa.types.is_nested(column.type):
        raise InputError(f"{where} holds lists or records, not times.")
    texts, codes = distinct(column)
    empty = is_missing(texts)
    times = np.full(len(texts), _NO_TIME)
    times[~empty], unit = _from_texts(texts[~empty].reset_index(drop=True), where, day_first)
    return _checked(times, empty, unit).take(codes)


def _typed_if_regular(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Most columns are all whole numbers or all ISO 8601, which Arrow reads at full speed."""
    for kind in (pa.int64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            pc.cast(column.slice(0, 100), kind)  # A failing cast is slow, so try a few first.
            return pc.cast(column, kind)
    return column


def _checked(times: Ints, empty: np.ndarray, unit: str | None = None) -> Parsed:
    outside = (times < int(_LIMITS[0])) | (times > int(_LIMITS[1]))
    return Parsed(times, empty, ~empty & outside, unit)


def _from_numbers(numbers: Floats, where: str) -> tuple[Ints, str | None]:
    """Unix time, 20240131 as a date, or a spreadsheet's days. Gives Unix time's unit too."""
    sample = numbers[:: max(len(numbers) // 1000, 1)]
    if not np.isfinite(numbers).any():
        return np.full(len(numbers), _NO_TIME), None
    sample = sample[np.isfinite(sample)] if np.isfinite(sample).any() else numbers
    typical = float(np.nanmedian(sample))
    for digits in (8, 10, 12, 14):
        spelling = "%Y%m%d%H%M%S"[: digits - 2]
        if 1.97 <= typical / 10 ** (digits - 1) < 2.1:
            codes, values = pd.factorize(np.nan_to_num(numbers, posinf=0).astype(np.int64))
            times = _with_format(pd.Series(values).astype("str"), spelling)[codes]
            if (times != _NO_TIME).mean() > (0.5 if digits in (8, 14) else 0.99):
                return times, None
    if 25_569 < typical < 60_000 and np.nanmin(sample) > 25_569:
        return _whole(np.round((numbers - 25_569) * 86_400), 1_000_000), None
    if typical < 1e8:  # A count of steps, such as 1, 2, 3.
        if typical > 1e6 and (np.abs(sample % 10_000 - 2020) < 30).all():
            raise _unclear(where, f"{sample[0]:08.0f}", "%d%m%Y")
        return _whole(numbers, 1_000_000), "seconds"
    return _from_unix(numbers)


def _from_unix(numbers: Floats) -> tuple[Ints, str]:
    """Each value by its own size, as a logger may change its unit. Zero stands for "unknown"."""
    starts, names = list(_UNITS.values()), list(_UNITS)
    lowest, highest = np.searchsorted(starts, [numbers.min(), numbers.max()]) - 1
    if 0 <= lowest == highest < len(starts) - 1:
        return _whole(numbers, 1000 ** int(2 - lowest)), names[lowest]
    powers = np.searchsorted(starts, np.nan_to_num(numbers)) - 1
    times, units = np.full(len(numbers), _NO_TIME), []
    for power, unit in enumerate(names):
        values = numbers[powers == power] // 1000 if power == 3 else numbers[powers == power]
        times[powers == power] = _whole(values, 1000 ** max(2 - power, 0))
        units += [unit] * (len(values) > len(numbers) // 100)
    return times, " and ".join(units)


def _whole(numbers: Floats, unit: int) -> Ints:
    with np.errstate(invalid="ignore", over="ignore"):
        scaled = numbers.astype(np.int64, copy=False) if numbers.dtype.kind in "iu" else numbers
        times = scaled * unit if scaled.dtype.kind == "i" else np.round(scaled * np.float64(unit))
        times = times.astype(np.int64, copy=False)
    times[~((numbers < 2**62 // unit) & (numbers > -(2**62) // unit))] = _NO_TIME
    return times


def _from_texts(
    texts: "pd.Series[str]", where: str, day_first: bool | None
) -> tuple[Ints, str | None]:
    texts = _with_offsets(_on_24_hours(texts.str.normalize("NFKC")))
    numeric = texts.str.fullmatch(r"-?[\d,. ]+([eE]\+?\d+)?") & ~texts.str.match(r"\d+\.\d\d?\.")
    times, unit = np.full(len(texts), _NO_TIME), None
    if numeric.mean() > 0.5 or (texts[numeric].str.len() >= 8).all():
        times[numeric], unit = _from_numbers(numbers_in(texts[numeric], where, None), where)
    year_first = texts.str.match(r"\d{4}\D") & ~numeric
    times[year_first] = _with_format(texts[year_first], "ISO8601")
    local = np.flatnonzero((times == _NO_TIME) & ~numeric)
    times[local] = _from_local(texts.iloc[local], where, day_first)
    return times, unit


def _unclear(where: str, example: str, spelling: str) -> InputError:
    return InputError(
        f"{where}: in '{example}', day, month and year cannot be told apart. "
        f'Set `time_format`, such as "{spelling}".'
    )


def _on_24_hours(texts: "pd.Series[str]") -> "pd.Series[str]":
    def convert(clock: re.Match[str]) -> str:
        hour = int(clock[1]) % 12 + 12 * (clock[3] in "pP")
        return f"{hour:02}{clock[2] or ':00'}"

    twelve = texts.str.contains(r"\d ?[aApP]\.?[mM]\b")
    return texts.mask(twelve, texts[twelve].str.replace(_TWELVE_HOURS, convert, regex=True))


def _with_offsets(texts: "pd.Series[str]") -> "pd.Series[str]":
    texts = texts.str.replace(r" ?([+-]\d\d:?\d\d) [A-Z]{3,4}$", r"\1", regex=True)
    # Web servers' logs have a colon between the date and the time.
    texts = texts.str.replace(r"^(\d\d/[A-Za-z]{3}/\d{4}):", r"\1 ", regex=True)
    zones = texts.str[-5:].str.replace(r"^.*[^A-Z]", "", regex=True).unique()
    for zone in set(zones) & set(_ZONES):
        texts = texts.str.replace(rf"[ ]?\b{zone}$", f"{_ZONES[zone]:+03}:00", regex=True)
    return texts


def _from_local(texts: "pd.Series[str]", where: str, day_first: bool | None) -> Ints:
    """Dates in local spellings. The column as a whole tells whether day or month comes first."""
    if day_first is not None:
        return _in_order(texts, day_first)
    short = texts.str.extract(r"^(\d\d)[./-](\d\d)[./-](\d\d)(?:$|\s)").astype(float)
    years, months, days = (short[n] for n in range(3))
    if len(texts) and ((years <= date.today().year - 1999) & (months <= 12) & (days <= 31)).all():
        raise _unclear(where, texts.iloc[0], "%y/%m/%d")
    by_day, by_month = _in_order(texts, True), _in_order(texts, False)
    day_fits, month_fits = by_day != _NO_TIME, by_month != _NO_TIME
    disputed = np.flatnonzero(day_fits & month_fits & (by_day != by_month))
    if not len(disputed):
        return np.where(day_fits, by_day, by_month)
    if (day_fits & ~month_fits).any() == (month_fits & ~day_fits).any():
        raise InputError(
            f"{where}: in '{texts.iloc[disputed[0]]}', day and month cannot be told apart. "
            "Set `day_first` to true or false."
        )
    return by_day if day_fits.sum() > month_fits.sum() else by_month


def _in_order(texts: "pd.Series[str]", day_first: bool) -> Ints:
    times = np.full(len(texts), _NO_TIME)
    # pandas finds no format for a two-digit year.
    for century, decades in (("20", "0-4"), ("19", "5-9")):
        short_year = rf"^(\d\d?[./-]\w{{1,3}}[./-])([{decades}]\d)($|\s)"
        texts = texts.str.replace(short_year, rf"\g<1>{century}\2\3", regex=True)
    shapes = texts.str.replace(r"\d+", "0", regex=True).str.replace(r"[A-Za-z]+", "a", regex=True)
    for shape in shapes.value_counts().index[:_MOST_SPELLINGS]:
        alike = (shapes == shape).to_numpy()
        examples = texts[alike].iloc[:: max(alike.sum() // 40, 1)]
        for spelling in sorted({_spelling(text, day_first) for text in examples} - {""}):
            left = alike & (times == _NO_TIME)
            times[left] = _with_format(texts[left], spelling)
    return times


def _spelling(text: str, day_first: bool) -> str:
    """The text's strptime format with day and month in the given order, or "" if it has none."""
    with warnings.catch_warnings(action="ignore"):
        spelling = guess_datetime_format(text, dayfirst=day_first) or ""
    if "%d" not in spelling or "%Y" not in spelling:
        return ""
    if "%m" not in spelling:
        return spelling
    before, between, after = spelling.replace("%d", "%m").split("%m")
    first, second = ("%d", "%m") if day_first and "%Y" not in before else ("%m", "%d")
    return before + first + between + second + after


def _with_format(texts: "pd.Series[str]", spelling: str) -> Ints:
    times = pd.to_datetime(texts, format=spelling, utc=True, errors="coerce")
    return times.dt.tz_localize(None).to_numpy("datetime64[us]").view(np.int64).copy()
