"""The page and the report, in a real Chromium."""

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def assert_fits_wide_and_narrow(tab):
    for width in (320, 1280):
        await tab.set_viewport_size({"width": width, "height": 800})
        assert await tab.evaluate("document.documentElement.scrollWidth") <= width


async def test_the_report_stands_alone_and_the_page_shows_crawled_markup_as_text(
    manual, command, tab, tmp_path
):
    report = tmp_path / "report.html"
    assert command("report", "--db", manual.db, "-o", report).exit_code == 0
    await tab.goto(report.as_uri())
    await expect(tab.locator("h1")).to_have_text("3 pages from 1 source")
    await expect(tab.locator(".sources")).to_contain_text("60% 3 of 5")
    await expect(tab.locator(".attention")).to_contain_text("1 URL failed (forbidden)")
    await expect(tab.locator(".outcomes")).to_contain_text(manual.site.url("/docs/private"))
    for column in ("rect.stored", "rect.chunks"):
        assert (await tab.locator(f".plot {column}").first.bounding_box())["height"] > 10
    await assert_fits_wide_and_narrow(tab)
    assert tab.requested == [report.as_uri()]

    origin = str(manual.client.base_url)
    await tab.goto(origin)
    await tab.get_by_role("link", name="Search").click()
    await tab.get_by_label("Query").fill("quoted markup")
    await tab.get_by_role("combobox", name="Source").select_option(manual.name)
    await tab.get_by_role("button", name="Search").click()
    await expect(tab.locator(".hit mark").first).to_have_text("Quoted")
    for link in (".hit h2 a", ".views >> text=Markdown", "header >> text=Pages"):
        await assert_fits_wide_and_narrow(tab)
        await tab.locator(link).first.click()
        await expect(tab.locator("main")).to_contain_text(manual.markup)
        assert await tab.locator("img, main script, [onclick]").count() == 0
    await tab.get_by_role("link", name="Guide", exact=True).click()
    await expect(tab.locator(".chunk .border")).to_contain_text(["Guide", "#retries", "#cookies"])
    await expect(tab.locator("aside")).to_contain_text(f"listed in {manual.site.url('/sitemap.xml')}")
    assert all(url.startswith(origin) for url in tab.requested[1:])
    assert tab.complaints == []
    assert "/beacon" not in manual.site.asked()
