import os
import signal

import httpx
import pytest

from tests.support.search import MANUAL, write


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *(("localhost:8000", 200), ("[::1]:8000", 200), ("LOCALHOST", 200)),
        *(("other.example", 403), ("localhost.other.example", 403), ("192.0.2.1", 403), ("", 403)),
    ],
)
def test_only_loopback_names_are_served(manual, host, status):
    assert manual.client.get("/status", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://127.0.0.1:1"])
def test_another_sites_page_can_neither_read_nor_scrape(manual, origin):
    headers, url = {"Origin": origin}, manual.site.url("/docs/from-elsewhere")
    assert manual.client.get("/status", headers=headers).status_code == 403
    assert manual.client.post("/scrape", json={"url": url}, headers=headers).status_code == 403
    assert "/docs/from-elsewhere" not in manual.site.asked()


def test_its_own_page_can(manual):
    answer = manual.client.get("/status", headers={"Origin": str(manual.client.base_url).rstrip("/")})
    assert answer.status_code == 200
    assert "access-control-allow-origin" not in answer.headers


def test_a_token_guards_every_route(db, serve):
    client = serve(write(db, MANUAL), token="sésame", names=["docs.internal"])
    for path in ("/", "/ui/search?q=yeast", "/pages", "/changes", "/scrape", "/nothing"):
        assert client.get(path).status_code == 401
    for wrong in ("Bearer sesame", "Bearer", "Basic !", "Basic c8Opc2FtZTo=", "Other sésame"):
        assert client.get("/pages", headers={"Authorization": wrong.encode()}).status_code == 401
    assert client.get("/pages", auth=("anyone", "sésame")).status_code == 200
    for host, status in (("docs.internal", 200), ("192.0.2.1:8000", 200), ("other.example", 403)):
        headers = {"Authorization": "Bearer sésame".encode(), "Host": host}
        assert client.get("/pages", headers=headers).status_code == status


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--host", "192.0.2.1"], "CRAWLER_TOKEN"),
        (["--server-name", "docs.internal"], "CRAWLER_TOKEN"),
        (["--token", ""], "the token is empty"),
        (["--token", " "], "the token is empty"),
        (["--rate", "fast"], "rate"),
    ],
)
def test_a_wrong_start_is_refused(db, command, arguments, message):
    result = command("serve", "--port", 0, "--db", write(db, MANUAL), *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_token_variable_that_came_out_empty_is_refused(db, command, monkeypatch):
    monkeypatch.setenv("CRAWLER_TOKEN", "")
    assert "the token is empty" in command("serve", "--port", 0, "--db", write(db, MANUAL)).stderr


def test_a_port_in_use_is_named(manual, command):
    result = command("serve", "--db", manual.db, "--port", manual.client.base_url.port)
    assert result.exit_code == 1
    assert f"port {manual.client.base_url.port}" in result.stderr


def test_the_command_serves_on_loopback_until_it_is_stopped(db, launch):
    write(db, MANUAL)
    process = launch("serve", "--port", 0, env={**os.environ, "CRAWLER_TOKEN": "sesame"})
    url = process.stderr.readline().split()[-1]
    assert url.startswith("http://127.0.0.1:")
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        assert client.get("/status").status_code == 401
        assert client.get("/status", auth=("", "sesame")).json()["totals"]["pages"] == 3
    process.send_signal(signal.SIGTERM)
    assert process.communicate(timeout=60) == ("", "")
