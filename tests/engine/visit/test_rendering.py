"""Pages that scripts build, in a real Chromium. Starting it is costly, so one crawl serves several points."""

import time

import psutil
import pytest

from crawler.fetch.browser.browser import Browser
from tests.support import docsify
from tests.support.crawled import Crawled
from tests.support.extras import without
from tests.support.proxies import PASSWORD, running_proxies
from tests.support.site import Reply, prose

pytestmark = pytest.mark.skipif(not Browser.available(), reason="needs the browser extra and Chromium")

CODE = "```python\nif ready:\n    build()\n\n# step two\n```"
KETTLE = {
    "README.md": f"# Kettle\n\n{prose('home')}\n\nSee [retries](guide/retries.md#back-off).",
    "_sidebar.md": "- [Home](/)\n- [Install](install.md)\n- [Guide](guide/)\n- [Gone](gone.md)",
    "install.md": f"# Install\n\n{prose('install')}\n\n## From source\n\n{CODE}\n",
    "guide/README.md": "# Guide\n\nTen per day.",
    "guide/retries.md": f"# Retries\n\n{prose('retries')}\n\n## Back off\n\n{prose('back off')}",
}


def shell(site, path, script, head=""):
    """A page that is empty until its script calls `show`."""
    show = "const show = text => { app.innerHTML = `<main><h1>Built</h1><p>${text}</p></main>` };"
    body = f'<body><div id="app"></div><script type="module">{show}{script}</script>'
    site.file(path, f"<!doctype html><title>App</title>{head}{body}", "text/html; charset=utf-8")
    return path


def fetching(url):
    return f"show(await (await fetch('{url}')).text())"


async def test_a_docsify_site_crawls_whole_and_a_refresh_looks_behind_its_shell(site, crawl, refresh):
    docsify.publish(site, KETTLE)
    corpus = await crawl(site.url("/docs/"))
    assert corpus.paths() == {"/docs/", "/docs/#/install", "/docs/#/guide/", "/docs/#/guide/retries"}
    assert corpus.page("/docs/#/install").markdown == KETTLE["install.md"]
    assert corpus.why(site.url("/docs/#/gone")).reason == "soft_404"
    assert {chunk.anchor for chunk in corpus.chunks()} == {None}  # Docsify would take one for a page
    assert site.asked().count("/lib/docsify.min.js") == site.asked().count("/docs/install.md") == 1

    docsify.publish(site, {"install.md": KETTLE["install.md"] + "\nNow with wheels.\n"})
    corpus = await refresh()
    assert "Now with wheels." in corpus.page("/docs/#/install").markdown
    assert (corpus.summary.changed, corpus.summary.removed) == (1, 0)


async def test_the_ways_in_which_scripts_build_a_page(site, crawl):
    shadow = """
        app.innerHTML = '<b>Slotted words.</b>';
        app.attachShadow({mode: 'open'}).innerHTML =
            '<article><h1>Shadow</h1><p>Hidden words. <slot></slot></p><a href="/linked">on</a></article>'
    """
    scripts = {
        "/shadow": shadow,
        "/late": "app.textContent = 'Loading...'; setTimeout(() => show('Late words.'), 800)",
        "/slow": fetching("/data"),
        "/clock": "const ping = () => fetch('/ping?' + Date.now());"
        "await ping(); setInterval(ping, 20); show('Restless words.')",
        "/parts": "let t; for (let n = 0; n < 12; n++) t = await (await fetch('/part?' + n)).text(); show(t)",
        "/tidy/": "history.replaceState(null, '', '/tidy'); show('Tidy words.')",
        "/reloads": "sessionStorage.a ? show('Second words.') : (sessionStorage.a = 1, location.reload())",
        "/moves": "location.replace('/target')",
        "/leaves": "location.replace('/private')",
        "/asks": "alert('Hello'); show('Bold words.')",
    }
    site.robots("User-agent: *\nDisallow: /private")
    site.page("/", links=[shell(site, path, script) for path, script in scripts.items()])
    site.route("/data", Reply("Slow words.", delay=0.7))
    for n in range(12):
        site.file(f"/part?{n}", f"Part {n} words.")
    site.redirect("/tidy", "/tidy/")
    site.page("/linked")
    site.page("/target")
    corpus = await crawl(site)
    assert corpus.paths() == {"/", "/linked", "/target", *scripts} - {"/moves", "/leaves"}
    for words in ("Hidden", "Slotted", "Late", "Slow", "Restless", "Tidy", "Second", "Bold", "Part 11"):
        assert f"{words} words." in corpus.text()
    assert corpus.why(site.url("/moves")).reason == "redirect"
    assert "/private" not in site.asked()
    assert sum(path.startswith("/ping") for path in site.asked()) < 30


async def test_the_browsers_requests_pass_the_door(site, new_site, crawl, tmp_path):
    cdn, private = new_site(), new_site()
    cdn.file("/lib.js", "window.words = 'From afar.'", "text/javascript")
    cdn.file("/moved", "Moved words.", **{"Access-Control-Allow-Origin": "*"})
    site.redirect("/keyed", cdn.url("/moved"))
    site.robots("User-agent: *\nDisallow: /closed")
    script = f"""
        new Image().src = '/image.png'; new Audio('/sound.mp3'); new FontFace('a', 'url(/a.woff2)').load();
        new WebSocket('ws://' + location.host + '/socket'); navigator.serviceWorker?.register('/worker.js');
        const posted = fetch('/form', {{method: 'POST'}});
        await Promise.allSettled([posted, fetch('/closed'), fetch('{private.url()}')]);
        show(words + await (await fetch('/keyed', {{headers: {{'X-Key': 'own'}}}})).text())
    """
    shell(site, "/", script, head=f'<script src="{cdn.url("/lib.js")}"></script><iframe src="/"></iframe>')
    with running_proxies(tmp_path) as new_proxy:
        proxy = new_proxy()
        settings = {"allow_hosts": "127.0.0.2", "cookies": "id=1", "user_agent": "docbot/2", "rate": 10}
        corpus = await crawl(site, proxy=proxy.url(), **settings)
    assert "From afar.Moved words." in corpus.text()
    assert (site.asked_for_pages(), cdn.asked()) == (["/", "/keyed"], ["/robots.txt", "/lib.js", "/moved"])
    assert private.log == []
    ways = {(asked.client, asked.headers["user-agent"]) for asked in site.log + cdn.log}
    assert ways == {(proxy.address, "docbot/2")}
    assert all(asked.headers["cookie"] == "id=1" for asked in site.log)
    assert not any({"cookie", "x-key"} & asked.headers.keys() for asked in cdn.log)
    assert cdn.log[-1].at - cdn.log[0].at > 0.15


async def test_a_page_that_fails_in_the_browser_costs_only_itself(site, crawl):
    scripts = {
        "/spins": "for (;;);",
        "/blank": "",
        "/closed": fetching("/closed.json"),
        "/flaky": fetching("/flaky.json"),
        "/paced": "for (const n of [1, 2]) await fetch('/wait' + n); show('Patient words.')",
    }
    site.robots("User-agent: *\nDisallow: /closed.json")
    site.page("/", links=[shell(site, path, script) for path, script in scripts.items()])
    site.reply_once("/flaky.json", 500, body="Error words.")
    site.file("/flaky.json", "Sound words.")
    site.fallback = lambda asked: Reply("", 404, delay=1.6 if "wait" in asked.path else 0)
    corpus = await crawl(site, timeout=3)
    reasons = [corpus.why(site.url(path)).reason for path in scripts]
    assert reasons == ["render_failed", "empty", "robots", None, None]
    assert "Sound words." in corpus.text() and "Patient words." in corpus.text()


async def test_what_a_script_stores_for_one_country_is_not_seen_from_another(site, crawl, tmp_path):
    shell(site, "/", "show(localStorage.seen ?? 'First visit.'); localStorage.seen = 'Seen before.'")
    with running_proxies(tmp_path) as new_proxy:
        proxy = new_proxy().url(f"country-{{country}}:{PASSWORD}")
        corpus = await crawl(site, proxy=proxy, country="de,fr", rate=2)
    assert ["First visit." in page.markdown for page in corpus.pages()] == [True, True]


async def test_only_shells_are_rendered_unless_the_source_says_otherwise(site, crawl, tmp_path):
    adds = "<script>document.querySelector('main').append('Added words.')</script>"
    site.page("/", f"<p>{prose('static')}</p>{adds}")
    assert "Added words." not in (await crawl(site)).text()
    assert "Added words." in (await crawl(site, db=tmp_path / "always.db", render="always")).text()
    shell(site, "/", "show('Built words.')")
    never = await crawl(site, db=tmp_path / "never.db", render="never")
    assert never.why(site.url()).reason == "needs_browser"


def test_without_the_extra_shells_wait_and_a_later_run_picks_them_up(site, cli, db, tmp_path):
    site.page("/", links=[shell(site, "/app", "show('Built words.')")])
    run = cli("crawl", site.url(), "--rate", 500, env=without("playwright", tmp_path))
    assert 'pip install ".[browser]"' in " ".join(run.stderr.split())
    assert Crawled(db).status().skipped == {"needs_browser": 1}
    site.log.clear()
    cli("crawl")
    assert site.asked() == ["/app"]
    assert "Built words." in Crawled(db).text()


def test_a_browser_that_is_named_and_missing_is_an_error(site, cli):
    run = cli("crawl", site.url(), "--chromium", "no/such/chromium")
    assert (run.returncode, site.log) == (2, [])


def launch_until_rendering(site, launch):
    """The command, and all its processes, while a page waits for its data."""
    shell(site, "/", fetching("/data"))
    site.route("/data", Reply("Slow words.", delay=2))
    process = launch("crawl", site.url(), "--rate", 500)
    while "/data" not in site.asked():
        assert process.poll() is None
        time.sleep(0.05)
    return process, psutil.Process(process.pid).children(recursive=True)


def test_a_browser_that_dies_is_replaced(site, launch, db):
    process, family = launch_until_rendering(site, launch)
    next(member for member in family if "chrom" in member.name().lower()).kill()
    assert "Traceback" not in process.communicate()[1]
    assert "Slow words." in Crawled(db).text()


def test_no_browser_outlives_a_killed_crawler(site, launch):
    process, family = launch_until_rendering(site, launch)
    assert any("chrom" in member.name().lower() for member in family)
    process.kill()
    survivors = psutil.wait_procs(family, timeout=20)[1]
    assert all(member.status() == psutil.STATUS_ZOMBIE for member in survivors)
