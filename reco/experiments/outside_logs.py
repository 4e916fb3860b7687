"""Anyone's A/B log or bandit log, through the reader that events go through."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reco.arrays import Bools, Floats
from reco.data.reading.columns.cells import Parsed, distinct, is_text, plain_column, spread
from reco.data.reading.columns.ids import IdColumn, parse_ids
from reco.data.reading.columns.numbers import CURRENCY, parse_numbers
from reco.data.reading.roles import EVENT_ROLES, Roles, find_columns
from reco.data.reading.settings import Source
from reco.data.reading.sources import read_table
from reco.data.reading.sources.header import Wanted
from reco.errors import InputError, suggestion
from reco.executor import in_parallel
from reco.experiments.analysis import AbResult, compare_arms

_AB_ROLES: Roles = {
    "user": EVENT_ROLES["user"],
    "arm": ({"variant", "group", "version", "treatment", "bucket"},),
    "metric": (),
    "per": (),
    "covariate": (),
}
_BANDIT_ROLES: Roles = {
    "user": EVENT_ROLES["user"],
    "item": (*EVENT_ROLES["item"], {"action"}),
    "position": ({"rank", "slot"},),
    "reward": ({"click", "clicked", "clicks"},),
    "propensity": ({"propensityscore", "pscore", "probability"},),
}
_OF_IDS = ("user", "arm", "item")
_CONTROLS = ("control", "baseline", "champion", "old", "off", "false")
_MOST_ARMS = 20
_MOST_UNREADABLE = 0.02
_NOTHING = ("", "null", "\\n", "nan", "n/a", "#n/a")
_ANSWERS = dict.fromkeys(("yes", "y", "t"), "1") | dict.fromkeys(("no", "n", "f"), "0")


@dataclass(frozen=True)
class _Log:
    name: str
    ids: dict[str, IdColumn]
    numbers: dict[str, Floats]
    """An empty cell is 0."""
    columns: dict[str, str]
    notes: list[str]


def analyse_log(
    source: Source, control: str | None, shares: Mapping[str, float], horizon: int | None
) -> AbResult:
    """A user's rows add up. Users who are in several arms are left out."""
    log = _read(source, _AB_ROLES, ("user", "arm", "metric"))
    users, column = log.ids["user"].codes, log.ids["arm"]
    spelt = {_key(name): name for name in column.used[::-1]}
    names = _control_first([spelt[key] for key in sorted(spelt)], control, log)
    arm_of_spelling = pd.Index(map(_key, names)).get_indexer(column.ids.map(_key))
    arms = arm_of_spelling.astype(np.int8)[column.codes]
    arm_of = np.full(len(log.ids["user"].ids), -1, np.int8)
    arm_of[users] = arms
    mixed = np.unique(users[arm_of[users] != arms])
    arm_of[mixed] = -1

    sums = {role: np.bincount(users, values, len(arm_of)) for role, values in log.numbers.items()}
    table = pd.DataFrame({"total": sums["metric"], "per": sums.get("per", 1.0)})
    if "covariate" in sums:  # It describes the user, so each of their rows may repeat it.
        table["covariate"] = sums["covariate"] / np.maximum(np.bincount(users, None, len(table)), 1)
    by_arm = {name: table[arm_of == n] for n, name in enumerate(names)}
    # A stray spelling in a few rows makes no arm, as its users are in a real one too.
    if len(peopled := {name: arm for name, arm in by_arm.items() if len(arm)}) > 1:
        by_arm, names = peopled, list(peopled)
    result = compare_arms("live", by_arm, _planned(shares, names), horizon)
    result.metric = f"{log.columns['metric']} per {log.columns.get('per', 'user')}"
    result.users_in_several_arms, result.notes = len(mixed), log.notes
    if result.verdict == "withheld" and not shares:
        result.notes.append("If the arms were meant to be unequal, say so with --share ARM=SHARE.")
    return result


def read_bandit_log(source: Source) -> tuple[pd.DataFrame, bool, list[str]]:
    """The impressions, whether they name users, and notes. Without users each row is one."""
    log = _read(source, _BANDIT_ROLES, ("item", "reward", "propensity"))
    chances = log.numbers["propensity"]
    if len(wrong := chances[(chances <= 0) | (chances > 1)]):
        raise InputError(
            f"{log.name}: a propensity is a chance above 0 and up to 1, and {len(wrong):,} are "
            f"empty or not, such as {wrong[0]:g}."
        )
    ids = {role: column.ids.take(column.codes) for role, column in log.ids.items()}
    frame = pd.DataFrame({"user": np.arange(len(chances)), "position": 1, **ids, **log.numbers})
    return frame, "user" in ids, log.notes


def _read(source: Source, roles: Roles, required: tuple[str, ...]) -> _Log:
    table = read_table(Wanted(source, roles, required))
    at = find_columns(table.name, table.names, roles, source.columns)
    if missing := [role for role in required if role not in at]:
        raise InputError(
            f"{table.name} has no {missing[0]} column that reco knows. Its columns are: "
            f"{table.listed_names}. Name it with --{missing[0]}."
        )
    numbers = partial(_numbers, decimal=source.decimal)
    work = [
        partial(parse_ids if role in _OF_IDS else numbers, table.cells.column(n), table.where(n))
        for role, n in at.items()
    ]
    parsed = dict(zip(at, in_parallel(*work), strict=True))
    faults: dict[str, Bools] = {}
    for role, column in parsed.items():
        name = table.names[at[role]]
        if role in _OF_IDS:
            faults[f"no {name}"] = spread(column.ids.str.lower().isin(_NOTHING), column.codes)
        elif role != "covariate":
            faults[f"unreadable {name}"] = column.unreadable
    bad = np.logical_or.reduce(list(faults.values()))
    counts = {why: int(rows.sum()) for why, rows in faults.items()}
    counts["malformed"] = malformed = len(table.malformed)
    why = ", ".join(f"{why}: {count:,}" for why, count in counts.items() if count)
    if not len(bad) or bad.sum() + malformed > (~bad).sum():
        raise InputError(f"{table.name} has no usable rows, or too few ({why or 'it is empty'}).")
    rows = ~bad if bad.any() else slice(None)
    notes = [f"Rows left out ({why})."] if why else []
    values = {role: column for role, column in parsed.items() if role not in _OF_IDS}
    notes += [
        f"Empty cells of {table.names[at[role]]} count as 0: {empty:,}."
        for role, column in values.items()
        if (empty := column.empty[rows].sum())
    ]
    return _Log(
        table.name,
        {role: column.where(rows) for role, column in parsed.items() if role in _OF_IDS},
        {
            role: np.nan_to_num(column.values[rows], posinf=0, neginf=0)
            for role, column in values.items()
        },
        {role: table.names[n] for role, n in at.items()},
        notes,
    )


def _numbers(column: pa.ChunkedArray, where: str, decimal: str | None) -> Parsed:
    """Amounts of money, and yes and no, are numbers too."""
    if not is_text(column := plain_column(column)):
        return parse_numbers(column, where, decimal)
    texts, codes = distinct(column)
    bare = pd.Series(pc.replace_substring_regex(pa.array(texts), CURRENCY, ""), dtype="str")
    cells = pa.chunked_array([pa.array(bare.str.lower().replace(_ANSWERS))])
    numbers = parse_numbers(cells, where, decimal).take(codes)
    # Leaving out rows by their outcome would bend the result.
    if numbers.unreadable.sum() > _MOST_UNREADABLE * (~numbers.empty).sum():
        example = texts.iloc[codes[numbers.unreadable.argmax()]]
        raise InputError(
            f"{where}: {numbers.unreadable.sum():,} cells are no numbers, such as '{example[:60]}'."
        )
    return numbers


def _key(arm: str) -> str:
    return unicodedata.normalize("NFKC", arm).casefold().rstrip(".")


def _control_first(names: list[str], control: str | None, log: _Log) -> list[str]:
    if not 2 <= len(names) <= _MOST_ARMS:
        raise InputError(
            f"{log.name}, column '{log.columns['arm']}' holds {len(names):,} different values, "
            f"such as '{names[0]}'. A test has 2 to {_MOST_ARMS} arms."
        )
    first = _likeliest_control(names) if control is None else _named(control, names)
    return [first, *(name for name in names if name != first)]


def _likeliest_control(names: list[str]) -> str:
    by_key = {_key(name): name for name in names}
    for word in _CONTROLS:
        if word in by_key:
            return by_key[word]
    return min((name for name in names if "control" in _key(name)), key=len, default=names[0])


def _planned(shares: Mapping[str, float], names: Sequence[str]) -> list[float] | None:
    stated = {_named(name, names): share for name, share in shares.items()}
    if stated and (len(stated) < len(names) or not all(0 < s < np.inf for s in stated.values())):
        raise InputError(f"Give a --share above 0 for each of the arms: {', '.join(names)}.")
    return [stated[name] for name in names] if stated else None


def _named(arm: str, names: Sequence[str]) -> str:
    for name in names:
        if _key(name) == _key(arm):
            return name
    raise InputError(f"The log has no arm '{arm}'. {suggestion(arm, names)}")
