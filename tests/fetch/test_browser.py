"""The browser on its own, with no crawl around it."""

import pytest

from crawler.fetch.browser.browser import Browser
from crawler.models import Response

pytest.importorskip("playwright")
URL = "http://docs.test/"


async def render(markup, executable=""):
    asked = []

    async def fetch(url, headers):
        asked.append(url)
        return Response(url, 200, {}, b"")

    browser, shell = Browser(executable), Response(URL, 200, {"content-type": "text/html"}, markup.encode())
    try:
        return await browser.render(URL, shell, fetch, site=1, user_agent="test", timeout=30), asked
    finally:
        await browser.close()


async def test_a_chromium_that_cannot_set_up_its_sandbox_says_so_with_remedies(tmp_path):
    chromium = tmp_path / "chromium"
    chromium.write_text(
        "#!/bin/sh\necho '[FATAL:zygote_host_impl_linux.cc] No usable sandbox!' >&2\nexit 1\n"
    )
    chromium.chmod(0o755)
    failure, _ = await render("<div></div>", str(chromium))
    assert "sandbox" in failure.detail and "--chromium" in failure.detail


@pytest.mark.skipif(not Browser.available(), reason="there is no Chromium")
async def test_a_section_that_waits_to_be_scrolled_to_is_read_and_no_link_is_prefetched():
    page, asked = await render(
        """<main><p>The start.</p><div style="height: 9000px">Tall</div>
        <section style="min-height: 300px"></section><a href="/next">Next</a></main><script>
        const watcher = new IntersectionObserver((entries) => entries.forEach(({target, isIntersecting}) => {
          if (isIntersecting) fetch(target.href ?? "/section").then(() => target.append("The", " end."));
        }));
        document.querySelectorAll("section, a").forEach((element) => watcher.observe(element));
        </script>"""
    )
    assert (b"The end." in page.body, asked) == (True, [f"{URL}section"])
