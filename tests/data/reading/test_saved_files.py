"""Files as people save them give the clean file's result, or a message that names the cause."""

import gzip

import openpyxl
import pandas as pd
import pytest

import reco

CLEAN = (
    "user,item,rating,timestamp\n"
    "zoë,007,4.5,2024-01-31 10:00:00\n"
    "bob,7,2,2024-02-01 00:00:00\n"
    "bob,a b,5,2024-03-02 23:30:00\n"
)
ISO = ["2024-01-31 10:00:00", "2024-02-01 00:00:00", "2024-03-02 23:30:00"]


def load(folder, text, **settings):
    (folder / "e.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return reco.load("e.csv", **settings)


def dated(*times):
    text = CLEAN
    for iso, spelt in zip(ISO, times, strict=True):
        text = text.replace(iso, str(spelt))
    return text


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.strip(),
        "Ratings per user and item\nExported: today,,,\n\n" + CLEAN,
        CLEAN.replace("\nbob,7", "\n\n,,,\n  \nbob,7") + "\n\n",
        CLEAN.replace("user,item,rating,timestamp", " User ID ,ITEM_ID,Rating,Time Stamp"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("4.5", "4,5"),
        CLEAN.replace(",", ", ").replace("a b", '"a b"'),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("0\n", "0,\n"),
        '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
        dated("31/01/2024 10:00", "01/02/2024 00:00", "02/03/2024 23:30"),
        dated("1/31/24 10:00 AM", "2/1/24 12:00 AM", "3/2/24 11:30 PM"),
        dated("31.01.2024 10:00:00", "01.02.2024", "02.03.2024 23:30:00"),
        dated("31 Jan 2024 10:00", "1 Feb 2024 00:00", "2 Mar 2024 23:30"),
        dated("2024-01-31T15:30:00+05:30", "2024-02-01", "2024-03-02T23:30:00Z"),
        dated("31/01/2024 10:00 am", "01/02/2024 12:00 a.m.", "02/03/2024 11:30pm"),
        dated("2024-01-31 05:00 EST", "2024-02-01 01:00:00 +0100 CET", "2024-03-02 23:30 UTC"),
        dated("31/Jan/2024:10:00:00 +0000", "01/Feb/2024:01:00:00 +0100", ISO[2]),
        dated(202401311000, 202402010000, 202403022330),
        dated(1706695200, 1706745600, 1709422200),
        dated(1706695200000, 1706745600000, 1709422200000),
        dated(1706695200, 1706745600000, 1709422200000000),
        dated(45322.4166666667, 45323, 45353.9791666667),
        CLEAN.replace("timestamp", "Date,Time").replace(" 10:", ",10:").replace(" 00:", ",00:")
        .replace(" 23:", ",23:"),
    ],
)  # fmt: skip
def test_gives_the_clean_result(folder, text):
    assert load(folder, text).fingerprint == load(folder, CLEAN).fingerprint


@pytest.mark.parametrize(
    ("text", "message", "remedy"),
    [
        (CLEAN.encode("cp1252"), "line 2.*not UTF-8.*`encoding`", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "`encoding`", {"encoding": "utf-16"}),
        (CLEAN.replace("ë", "e").encode("utf-16-le"), "`encoding`", {"encoding": "utf-16-le"}),
        (dated("01/02/2024", "02/02/2024", "03/02/2024"), "`day_first`", {"day_first": True}),
        ("user;item;qty\na;b;1,250\n", "1250 or 1.25.*`decimal`", {"decimal": ","}),
        ("user;item;qty\na;b;1.250\na;c;3\n", "1.25 or 1250.*`decimal`", {"decimal": ","}),
        ("user;item;plays\na;b;1.250\n", "`decimal`", {"decimal": ","}),
        (dated("24/01/15", "24/02/20", "23/12/18"), "`time_format`", {"time_format": "%y/%m/%d"}),
        (dated("31012024", "01022024", "02032024"), "`time_format`", {"time_format": "%d%m%Y"}),
        (
            dated("31|24|1", "1|24|2", "2|24|3"),
            r"'31\|24\|1'.*`time_format`",
            {"time_format": "%d|%y|%m"},
        ),
        ("userId,customer_id,item\n1,2,a\n", "--column user=", {"columns": {"user": "userId"}}),
    ],
)
def test_what_is_ambiguous_is_asked(folder, text, message, remedy):
    with pytest.raises(reco.InputError, match=message):
        load(folder, text)
    assert len(load(folder, text, **remedy))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("user,item\n", "no events"),
        ('user,item,note\na,b,"12 inch\nc,d,x\ne,f,"big" one\n', "line 2: a quote is opened"),
        ('user,item\na,b\nc,"d\ne,f\n', "line 3: a quote is opened"),
        ('user,item,note\na,x,"Best\nb,y,ok\nc,z,TV 32"\n', "line 2: a quote opens a cell"),
        ("user,item\n1.23457E+18,a\n", "a spreadsheet has rounded"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not UTF-8"),
    ],
)
def test_what_is_broken_is_named(folder, text, message):
    with pytest.raises(reco.InputError, match=message):
        load(folder, text)


def test_rejected_rows_carry_their_line_and_reason(folder):
    text = (
        'title\nuser,item,rating,ts,note\na,x,4,1700000000,"two\nlines"\n\n,x,4,1700000000,\n'
        "a,y,good,1700000000,\na,z,4,,\nuser,item,rating,ts,note\nb,x\n"
    ) + "b,y,,1700000000,\n" * 6
    with pytest.warns(UserWarning, match="Rows left out"):
        data = load(folder, text)
    assert dict(zip(data.rejected["line"], data.rejected["reason"], strict=True)) == {
        6: "no user",
        7: "unreadable rating",
        8: "no timestamp",
        9: "the header again",
        10: "2 fields instead of 5",
    }


def test_quotes_that_are_not_standard(folder):
    assert "CORP\\al" in load(folder, 'user,item\nCORP\\al,x\nb,"\\"hi\\" ok"\n').users.ids
    tabs = load(folder, 'user\titem\na\t"Weird Al" Yankovic\nb\t12" single\n')
    assert set(tabs.items.ids) == {'"Weird Al" Yankovic', '12" single'}
    assert list(load(folder, '"user";"item"\n"a";"say \\"hi\\"; bye"\n').items.ids) == [
        'say "hi"; bye'
    ]


def test_case_3_a_float_column_gives_whole_ids_and_rejects_the_empty():
    frame = pd.DataFrame({"CustomerID": [17850, None, 13047], "StockCode": ["a", "b", "c"]})
    with pytest.warns(UserWarning, match="no user: 1"):
        data = reco.load(frame)
    assert set(data.users.ids) == {"17850", "13047"}
    assert data.rejected["line"].tolist() == [2]
    with pytest.raises(reco.InputError, match="too large to be exact"):
        reco.load(frame.assign(CustomerID=2.0**60))


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "user", "stray"
    book.save(path)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("e.csv", lambda path: path.write_text("user,item\na,b\nc," + "x" * 2**21 + "\n")),
        ("e.csv", lambda path: path.write_text('user,item\na,b\nc,"' + "x\n" * 2**24)),
        ("e.csv", lambda path: path.write_text("user,item" + ",x" * 50_000 + "\n")),
        ("e.csv", lambda path: path.write_text("1" + ",1" * 50_000 + "\n")),
        ("e.jsonl", lambda path: path.write_text('{"user":' * 50_000 + "1" + "}" * 50_000)),
        ("e.json", lambda path: path.write_text("[" * 100_000)),
        ("e.csv.gz", lambda path: path.write_bytes(gzip.compress(b"0" * 2**24) * 40)),
        ("e.xlsx", far_cell),
    ],
)
def test_input_past_a_limit_is_refused(folder, name, write):
    write(folder / name)
    with pytest.raises(reco.InputError, match="limit"):
        reco.load(name)
