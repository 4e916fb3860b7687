"""What the manual names exists."""

import re
import runpy
import tomllib

import pytest
from typer.main import get_command

from manual import PAGES, ROOT, examples
from reco.cli import app
from reco.ops.settings import Settings

each_page = pytest.mark.parametrize("page", PAGES)


def test_the_reference_of_settings_is_up_to_date():
    generated = runpy.run_path(str(ROOT / "docs/settings.py"))["page"]()
    assert PAGES["settings.md"].read_text() == generated, "Run `make docs`."


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", PAGES["README.md"].read_text(), re.M)
    assert {*listed, "README.md"} == set(PAGES)


@pytest.mark.parametrize("text", [text for page in PAGES for text in examples(page, "toml")])
def test_settings_are_valid(text):
    stated = tomllib.loads(text)
    assert Settings.of(stated).model_fields_set == set(stated)


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        target = PAGES[page].parent / (path or page)
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


@each_page
def test_commands_and_their_options_exist(page):
    for line in re.findall(r"(?:^|`)reco ([^`#\n]+)(?:`|#|$)", _code_of(page), re.M):
        words, command = line.split(), get_command(app)
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            command = command.commands[words.pop(0)] if words[0] != "..." else words.clear()
        known = {name for one in getattr(command, "params", ()) for name in one.opts}
        assert set(re.findall(r"--[a-z-]+", " ".join(words))) <= {*known, "--help"}, line


def _code_of(page):
    inline = re.findall(r"`reco [^`]+`", PAGES[page].read_text())
    return "\n".join([*inline, *examples(page, "sh")])
