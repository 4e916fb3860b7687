"""The pages, in Chromium."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from reco.data.reading.location import Location
from reco.feedback import tables
from reco.feedback.store import EventStore
from sites import FORMULA, SCRIPT, browser, register, running, shop_model

pytestmark = pytest.mark.slow

expect.set_options(timeout=30_000)


def test_browsing_with_a_key(tmp_path):
    (tmp_path / "reco.toml").write_text('[placements.deals]\nrequire = "price <= 1"')
    register(tmp_path, shop_model(), "champion")
    register(tmp_path, shop_model("als"), "challenger")
    with running(tmp_path, env={"RECO_API_KEY": "sesame"}) as server, browser() as chromium:
        page, troubles, addresses = chromium.new_page(), [], []
        page.on("dialog", troubles.append)
        page.on("pageerror", troubles.append)
        page.on("request", lambda request: addresses.append(request.url))
        page.goto(server.url)
        for key in ("wrong", "sesame"):
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.get_by_text("That key is wrong")).to_be_visible(visible=key == "wrong")

        page.get_by_label("User").fill("u1")
        expect(page.locator("#history li")).to_have_count(10)
        expect(page.locator("#champion li").first).to_contain_text("musical")
        expect(page.locator("#champion li").first).to_contain_text("Because you liked")
        expect(page.locator("#challenger h2")).to_contain_text("version 2, als")

        page.get_by_label("User").fill("")
        page.get_by_label("Add to the basket").fill("emma")
        expect(page.locator("#found button")).to_have_count(2)
        page.get_by_label("Add to the basket").fill("alert")
        page.get_by_role("button", name=SCRIPT).click()
        expect(page.locator("#champion li").first).to_contain_text(f"Because you liked {SCRIPT}")
        page.get_by_label("Add to the basket").fill("western3")
        expect(page.locator("#found button")).to_contain_text([FORMULA])
        page.get_by_label("Placement").select_option("deals")
        expect(page.locator("#champion li")).to_have_count(6)

        colours = set()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            colours.add(page.locator("body").evaluate("e => getComputedStyle(e).backgroundColor"))
        assert len(colours) == 2

        page.get_by_role("link", name="API").click()
        route = page.locator("details", has_text="/v1/search")
        route.locator("summary").click()
        route.get_by_role("button").click()
        expect(route.locator("pre")).to_contain_text("Film ")
        assert not troubles
        assert all(address.startswith(server.url) for address in addresses)
    store = EventStore(Location(str(tmp_path / ".reco/events.db")))
    assert not len(store.frame(select(tables.lists)))
