"""Links between users."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reco.arrays import Sparse, present
from reco.data.reading.columns.ids import parse_ids
from reco.data.reading.roles import FRIEND_ROLES, find_columns
from reco.data.reading.settings import FriendSource
from reco.data.reading.sources import read_table
from reco.data.reading.sources.header import Wanted
from reco.data.terms import count_matrix
from reco.data.vocabulary import Vocabulary
from reco.errors import InputError


@dataclass(frozen=True)
class Links:
    users: "pd.Index[str]"
    friends: "pd.Index[str]"
    notes: list[str]


def read_links(source: FriendSource, known: "pd.Index[str]") -> Links:
    table = read_table(Wanted(source, FRIEND_ROLES, ("user", "friend")))
    at = find_columns(table.name, table.names, FRIEND_ROLES, source.columns)
    if len(at) < 2 and len(table.names) != 2:
        raise InputError(
            f"{table.name} has no user and friend columns that reco knows. Its columns are: "
            f"{table.listed_names}. Name them with `columns` in reco.toml."
        )
    first = at.get("user", 1 - at.get("friend", 1))
    second = at.get("friend", 1 - first)
    users = parse_ids(table.cells.column(first), table.where(first)).by_row
    friends = parse_ids(table.cells.column(second), table.where(second)).by_row
    usable = (users != "") & (friends != "") & (users != friends)
    users, friends = users[usable], friends[usable]
    if len(known) and not known.isin(users.append(friends).unique()).any():
        raise InputError(f"{table.name} shares no user with the events. Check its ids and columns.")
    if source.mutual:
        users, friends = users.append(friends), friends.append(users)
    left_out = len(table.malformed) + int((~usable).sum())
    note = f"{table.name}: rows left out, as they do not link two users: {left_out:,}."
    return Links(users, friends, [note] if left_out else [])


def link_matrix(tables: list[Links], users: Vocabulary) -> Sparse:
    """Users by users, with a one in a user's row for each of their friends."""
    rows = np.concatenate([users.find(table.users) for table in tables])
    friends = np.concatenate([users.find(table.friends) for table in tables])
    return present(count_matrix(rows, friends, len(users), len(users)))
