"""Which column plays which role."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TypeAlias

from reco.errors import InputError, suggestion

Roles: TypeAlias = Mapping[str, Sequence[set[str]]]
"""For each role, the usual names of its column, in groups from the surest to the least sure."""


def _names(words: str) -> set[str]:
    return set(words.split())


def _id_names(nouns: set[str]) -> set[str]:
    suffixed = {noun + suffix for noun in nouns for suffix in ("id", "no", "number", "code", "key")}
    return suffixed | {f"id{noun}" for noun in nouns}


_PEOPLE = _names(
    "user customer client member person visitor account reader listener viewer player buyer "
    "shopper reviewer subscriber student"
)
_THINGS = _names(
    "item product movie film book article content song track artist video game app news stock "
    "recipe course joke anime business place venue listing"
)

USER = (_id_names(_PEOPLE) | {"uid"}, _PEOPLE | {"username"}, _names("sessionid session"))
ITEM = (_id_names(_THINGS) | _names("iid sku isbn asin ean upc"), _THINGS, _names("title"))

EVENT_ROLES: Roles = {
    "user": USER,
    "item": ITEM,
    "timestamp": (
        _names(
            "ts datetime eventtime eventtimestamp eventdate createdat occurredat ratedat unixtime "
            "invoicedate orderdate purchasedate transactiondate reviewdate unixreviewtime"
        ),
        _names("time date"),
    ),
    "rating": (_names("ratings stars bookrating userrating starrating overall"), _names("score")),
    "weight": (_names("quantity qty plays playcount listencount"), _names("count")),
    "event": (_names("eventtype eventname action actiontype interactiontype behaviortype"),),
    "basket": (_id_names(_names("basket order invoice transaction receipt")) | {"invoice"},),
}
LIST_ROLES: Roles = {**EVENT_ROLES, "item": (_names("items itemids products history"), *ITEM)}
ITEM_ROLES: Roles = {"item": (ITEM[0], _names("id"), *ITEM[1:])}
USER_ROLES: Roles = {"user": (USER[0], _names("id"), *USER[1:])}
_FRIENDS = _names("friend followee following followed trustee target")
FRIEND_ROLES: Roles = {
    "user": (*USER[:2], _names("follower followerid truster source from user1 usera")),
    "friend": (_id_names(_FRIENDS) | _FRIENDS, _names("to user2 userb")),
}


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without its case, spaces and punctuation: "User-ID" is "userid"."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def is_total(label: str) -> bool:
    """Whether a last row or column is the sum that a spreadsheet adds."""
    return plain(label) in ("total", "totals", "grandtotal", "sum", "average", "mean")


def tidy(name: str) -> str:
    """A column's name as reco keeps it: "Book-Title" is "book_title". "" for an unnamed one."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())
    return "" if words[:1] == ["unnamed"] else "_".join(words)


def find_columns(
    source: str, names: list[str], roles: Roles, stated: Mapping[str, str | int]
) -> dict[str, int]:
    """The position of each role's column. A stated column wins, then one named as the role."""
    for role in stated:
        if role not in roles:
            raise InputError(f"There is no column role '{role}'. {suggestion(role, roles)}")
    found = {role: find_column(source, names, name) for role, name in stated.items() if name != ""}
    if len(set(found.values())) < len(found):
        raise InputError(f"{source}: one column was given two roles. Give each role its own.")
    for role in roles:
        free = [at for at in range(len(names)) if at not in found.values()]
        matches = [] if role in stated else _matches(names, free, role, roles)
        if len(matches) > 1 and role == "basket":  # Few models need it, so it stops nobody.
            continue
        if len(matches) > 1:
            options = " and ".join(f"'{names[at]}'" for at in matches)
            raise InputError(
                f"{source}: the {role} column could be any of {options}. "
                f"Say which with --column {role}=NAME."
            )
        if matches:
            found[role] = matches[0]
    return found


def names_roles(
    names: list[str], roles: Roles, stated: Mapping[str, str | int], required: Sequence[str]
) -> bool:
    """Whether a row reads like a header: it names every required role."""
    plain_names = {plain(name) for name in names}
    return all(
        plain(str(stated[role])) in plain_names
        if role in stated and not str(stated[role]).isdecimal()
        else _matches(names, range(len(names)), role, roles)
        for role in required
    )


def candidates(names: list[str], role: str, roles: Roles) -> list[int]:
    """Every column whose name is usual for the role, the surest first."""
    groups = {role}, *roles[role]
    found = (at for group in groups for at, name in enumerate(names) if plain(name) in group)
    return list(dict.fromkeys(found))


def _matches(names: list[str], free: Sequence[int], role: str, roles: Roles) -> list[int]:
    groups = ([at for at in free if plain(names[at]) in group] for group in ({role}, *roles[role]))
    return next(filter(None, groups), [])


def find_column(source: str, names: list[str], wanted: str | int) -> int:
    """By its name, or by its position from 1."""
    text = str(wanted)
    matches = [at for at, name in enumerate(names) if name == wanted]
    if not matches and isinstance(wanted, str):
        matches = [at for at, name in enumerate(names) if plain(name) == plain(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"{source} has several columns named '{text}'. Give a position instead.")
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return int(text) - 1
    raise InputError(f"{source} has no column '{text}'. {suggestion(text, names)}")
