"""Text with one line per user: the user, then their items."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reco.data.reading.roles import names_roles
from reco.data.reading.sources.header import Wanted
from reco.data.reading.sources.json_lines import split_lines
from reco.data.reading.sources.table import Table

_MARKS = r"[\t,;|]"


def read_item_lists(name: str, content: bytes, wanted: Wanted) -> Table:
    lines = pc.utf8_trim_whitespace(split_lines(content))
    if delimiter := wanted.settings.delimiter:
        separator = re.escape(delimiter)
    elif pc.max(pc.count_substring_regex(lines, _MARKS)).as_py() > 1:
        separator = _MARKS
    else:  # At most the user is set off by a mark, so spaces part the items.
        separator = rf":?(\s|{_MARKS})+"
    # A spreadsheet pads short lines to the length of the longest.
    fields = pc.split_pattern_regex(pc.utf8_rtrim(lines, ",;| "), separator)

    filled = np.flatnonzero(np.asarray(pc.match_substring_regex(lines, r"[^\s,;|]")))
    header = wanted.settings.header
    if header is None and len(filled):
        header = names_roles(fields[filled[0]].as_py()[:1], wanted.roles, {}, ["user"])
    rows = filled[1:] if header is True else filled
    fields = fields.take(rows)
    ids = pc.utf8_trim(fields.flatten(), ' "[]')
    fields = pa.ListArray.from_arrays(fields.offsets, ids)
    cells = pa.table({"user": pc.list_element(fields, 0), "item": pc.list_slice(fields, 1)})
    return Table.of(name, cells, lambda: rows + 1)
