"""What a table is wanted for, which tells its header from title rows and from data."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reco.data.reading.roles import Roles, names_roles
from reco.data.reading.settings import Source
from reco.errors import InputError, suggestion

MOST_TITLE_ROWS = 30

_NUMBER = re.compile(r"[+-]?\d[\d.,:/ T-]*")


@dataclass(frozen=True)
class Wanted:
    settings: Source
    roles: Roles
    required: tuple[str, ...]
    """Empty for a wide table, whose header names ids."""
    movielens: tuple[str, ...] = ()
    """Its columns in MovieLens's `::` files, which have no header."""

    def is_header(self, cells: Sequence[str]) -> bool:
        stated = self.settings.columns
        return bool(self.required) and names_roles(list(cells), self.roles, stated, self.required)

    def header_in(self, rows: list[list[str]], width: int) -> tuple[list[str], int]:
        """The names of the columns, and how many of these first rows lie above the data."""
        stated = self.settings.header
        if isinstance(stated, tuple):
            return list(stated), int(self.is_header(rows[0]))
        if stated is not False:
            filled = [sum(map(bool, row)) for row in rows]
            for at, row in enumerate(rows[:MOST_TITLE_ROWS]):
                if (filled[at] > 1 or max(filled) == 1) and self.is_header(row):
                    return row, at + 1
            at = next(at for at, count in enumerate(filled) if 2 * count > max(filled))
            if stated or self._reads_as_names(rows[at], rows[at + 1 :]):
                return rows[at], at + 1
        return [str(position + 1) for position in range(width)], 0

    def choose(self, noun: str, names: list[str], fits: Callable[[str], bool]) -> str:
        """The stated sheet or table, or else the only one with the needed columns."""
        source, stated = self.settings.name, getattr(self.settings, noun)
        if not names:
            raise InputError(f"{source} has no {noun} with data.")
        if stated is not None:
            found = [name for name in names if name.casefold() == stated.casefold()]
            if stated not in names and not found:
                raise InputError(f"{source} has no {noun} '{stated}'. {suggestion(stated, names)}")
            return str(stated if stated in names else found[0])
        fitting = names if len(names) == 1 else [name for name in names if fits(name)]
        if len(fitting) != 1:
            raise InputError(
                f"{source} has {len(fitting) or 'no'} {noun}s with "
                f"{' and '.join(self.required) or 'known'} columns. "
                f"Choose with --{noun} or `{noun}` from: {', '.join(fitting or names)}."
            )
        return fitting[0]

    def _reads_as_names(self, first: list[str], later: list[list[str]]) -> bool:
        if not self.required:
            return not _NUMBER.fullmatch(first[0])
        if not all(str(self.settings.columns.get(role)).isdecimal() for role in self.required):
            return not any(map(_NUMBER.fullmatch, first))
        # Positions suggest that there is no header, unless words stand over a column of numbers.
        below = zip(*(row for row in later if len(row) == len(first)), strict=True)
        return not any(map(_NUMBER.fullmatch, first)) and any(
            all(map(_NUMBER.fullmatch, column)) for column in below
        )
