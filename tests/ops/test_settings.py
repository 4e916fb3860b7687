import pytest

import reco
from reco.ops.settings import Settings


def read(folder, text, **changes):
    (folder / "reco.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Settings.read(folder, changes)


def test_models_are_names_or_tables_and_the_command_line_wins(folder):
    text = """\ufeff
        models = ["popular", { kind = "weighted", parts = [{ kind = "als", factors = 8 }] }]
        [data]
        events = "old.csv"
        columns = { user = "who", item = "what" }
    """
    settings = read(folder, text, data={"events": "new.csv", "columns": {"item": "sku"}})
    assert settings.models[1].parts[0].factors == 8
    assert (settings.data.name, settings.data.columns) == (
        "new.csv",
        {"user": "who", "item": "sku"},
    )
    assert Settings.model_validate_json(settings.model_dump_json()) == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nmae = 'x'", "no setting 'nmae'. Did you mean 'name'"),
        ("[data]\nevnts = 'x'", "no setting 'data.evnts'. Did you mean 'events'"),
        ("models = ['alss']", "Did you mean 'als'"),
        ("models = []", "at least 1"),
        ("name = 'shop-demo'", "kept for the demo"),
        ("name = \"x' OR '1\"", "'name'"),
        ("name = \n", "not valid TOML.*line 1"),
        ("name = 'x'".encode("utf-16"), "not UTF-8"),
    ],
)
def test_mistakes_are_named(folder, text, message):
    with pytest.raises(reco.InputError, match=message):
        read(folder, text)
