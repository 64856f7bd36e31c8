"""A body arrives whole and within its limit, or not at all."""

import asyncio
import gzip
import random

import pytest

from crawler import limits
from crawler.fetch.transport.body import Budget
from crawler.fetch.transport.deadline import Deadline
from crawler.inflate import decoded_body
from crawler.models import Failure, Refusal, Response
from crawler.reasons import Reason
from tests.support.site import Reply, prose

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
TEXT = prose("text", 2_000).encode()


@pytest.fixture
async def raw():
    """The URL of a server that answers each connection with these bytes, repeats `then`, and closes it."""
    servers = []

    async def start(answer, then=b"", pause=0):
        async def serve(reader, writer):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(answer)
            while then and not writer.is_closing():
                writer.write(then)
                await asyncio.sleep(pause)
            writer.close()

        servers.append(await asyncio.start_server(serve, "127.0.0.1"))
        return f"http://127.0.0.1:{servers[-1].sockets[0].getsockname()[1]}/"

    yield start
    for server in servers:
        server.close()


@pytest.mark.parametrize(
    "answer",
    [
        OK + b"Content-Length: 5\r\n\r\nwhole",
        OK + b"Content-Length: 5\r\nContent-Length: 5\r\n\r\nwhole",
        OK + b"Content-Length: 5\r\n\r\nwhole and more",
        CHUNKED + b"2\r\nwh\r\n3;note=1\r\nole\r\n0\r\nTrailer: 1\r\n\r\n",
        b"HTTP/1.0 200 OK\r\n\r\nwhole",
        b"HTTP/1.1 200\nContent-Length: 5\n\nwhole",
        OK + b"X-Frame-Options : DENY\r\nContent-Length\t: 5\r\n\r\nwhole and more",
        OK + b"No colon\r\nTwo Words: 1\r\n: 2\r\nFolded: a\r\n b\r\nContent-Length: 5\r\n\r\nwhole",
        OK + b"Content-Length: 5\r\nLast line\r\n\r\nwhole",
        b"HTTP/1.1 100 Continue\r\n\r\n" + OK + b"X-Frame-Options : DENY\r\n\r\nwhole",
        b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + OK + b"Content-Length: 5\r\n\r\nwhole",
    ],
)
async def test_each_framing_gives_the_body_and_the_next_request_works(raw, send, answer):
    url = await raw(answer)
    assert [(await send(url)).body for _ in range(2)] == [b"whole"] * 2


@pytest.mark.parametrize(
    "answer",
    [
        b"",
        b"SSH-2.0-OpenSSH\r\n",
        OK + b"Content-Le",
        OK + b"Content-Length: 10\r\n\r\nhalf",
        OK + b"Content-Length: -1\r\n\r\nhalf",
        OK + b"Content-Length: 4\r\nContent-Length: 9\r\n\r\nhalf",
        CHUNKED + b"4\r\nhalf\r\n",
        CHUNKED + b"9\r\nhalf",
        CHUNKED + b"zz\r\nhalf",
    ],
)
async def test_half_an_answer_is_no_answer(raw, send, answer):
    assert (await send(await raw(answer))).reason is Reason.CUT_OFF


async def test_a_damaged_answer_never_raises(raw, send):
    rng = random.Random(3)
    sound = OK + b"ETag: 1\r\nContent-Length: 9\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nbody\r\n0\r\n\r\n"
    kinds = set()
    for _ in range(150):
        place = rng.randrange(len(sound))
        damaged = sound[:place] + rng.randbytes(rng.randrange(3)) + sound[place + rng.randrange(3) :]
        kinds.add(type(await send(await raw(damaged))))
    assert kinds == {Response, Failure}


async def test_a_429_is_heard_even_when_its_body_breaks_off(raw, send):
    reply = await send(await raw(b"HTTP/1.1 429 No\r\nRetry-After: 9\r\nContent-Length: 10\r\n\r\nhalf"))
    assert (reply.status, reply.headers["retry-after"]) == (429, "9")


@pytest.mark.parametrize("start", [OK + b"Drip: ", OK + b"\r\n"])
async def test_the_timeout_covers_an_answer_that_drips(raw, send, start):
    assert (await send(await raw(start, then=b"x", pause=0.02), timeout=0.2)).reason is Reason.TIMEOUT


async def test_endless_answers_are_refused(raw, send):
    piece = b"x" * 10_000
    assert (await send(await raw(OK + b"\r\n", then=piece), max_bytes=100_000)).reason is Reason.TOO_LARGE
    assert (await send(await raw(OK + b"Long: ", then=piece))).reason is Reason.CUT_OFF
    assert (await send(await raw(OK + b"Content-Length: 999999999999\r\n\r\n"))).reason is Reason.TOO_LARGE


async def test_only_the_start_is_read_of_what_is_not_needed_whole(raw, send):
    piece = b"x" * 10_000
    robots = await send(await raw(OK + b"\r\n", then=piece), max_bytes=25_000, truncate=True)
    error = await send(await raw(b"HTTP/1.1 404 No\r\n\r\n", then=piece))
    video = await send(await raw(OK + b"Content-Type: video/mp4\r\n\r\n", then=piece))
    assert [len(reply.body) for reply in (robots, error, video)] == [25_000, 65_536, 0]


async def test_pdfs_and_listings_have_a_higher_limit_than_pages(site, send):
    site.file("/page", TEXT, "text/html")
    site.file("/manual", b"%PDF-1.4" + TEXT, "application/octet-stream")
    site.file("/map", b"<?xml" + TEXT, "text/plain")
    assert (await send(site.url("/page"), max_bytes=len(TEXT))).body == TEXT
    assert (await send(site.url("/page"), max_bytes=len(TEXT) - 1)).reason is Reason.TOO_LARGE
    for path in ("/manual", "/map"):
        assert (await send(site.url(path), max_bytes=100)).body.endswith(TEXT)


async def test_a_validator_goes_back_byte_for_byte(site, send):
    site.route("/", Reply("page", headers={"ETag": '"gr\xf6\xdfe"'}))
    etag = (await send(site.url())).headers["etag"]
    assert (await send(site.url(), headers={"If-None-Match": etag})).status == 304


async def test_a_line_break_in_a_header_is_refused_and_not_repeated(site, send):
    failure = await send(site.url(), headers={"Token": "secret\r\nOther: 1"})
    assert (failure.reason, site.log) == (Reason.HTTP_ERROR, [])
    assert "secret" not in failure.detail


async def test_a_full_budget_holds_up_all_but_the_earliest_reader():
    budget, deadline = Budget(10), Deadline(1)
    await budget.grow("first", 8, deadline)
    second = asyncio.create_task(budget.grow("second", 8, deadline))
    await budget.grow("first", 20, deadline)
    await asyncio.sleep(0)
    assert not second.done()
    budget.release("first")
    await second


async def test_a_large_body_waits_until_the_shared_memory_is_free(site, raw, new_network, monkeypatch):
    monkeypatch.setattr("crawler.fetch.transport.body._HUGE_BUDGET", 100_000)
    send = new_network()
    site.file("/large", b"x" * 2 * limits.MIB)
    site.file("/small", TEXT)
    endless = asyncio.create_task(send(await raw(OK + b"\r\n" + b"x" * 200_000, then=b"x", pause=0.05)))
    await asyncio.sleep(0.2)
    large = asyncio.create_task(send(site.url("/large")))
    assert (await send(site.url("/small"))).body == TEXT
    await asyncio.wait([large], timeout=0.5)
    assert not large.done()
    endless.cancel()
    assert len((await large).body) == 2 * limits.MIB


async def test_only_the_head_of_an_answer_is_mended_however_it_arrives(raw, send):
    body = b"Name : value\r\nno header\r\n\r\n"
    whole = OK + b"X-Robots-Tag : noindex\r\n\r\n" + body

    async def drip(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        for byte in whole:
            writer.write(bytes([byte]))
            await asyncio.sleep(0.001)
        writer.close()

    async with await asyncio.start_server(drip, "127.0.0.1") as server:
        for url in (await raw(whole), f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"):
            reply = await send(url)
            assert (reply.headers, reply.body) == ({"x-robots-tag": "noindex"}, body)


def decoded(body, coding="gzip", limit=limits.PAGE_BYTES):
    return decoded_body(Response("", 200, {"content-encoding": coding}, body), limit)


def test_gzip_is_undone_in_each_form_that_servers_send():
    packed = gzip.compress(TEXT)
    assert decoded(packed + b"\n") == decoded(packed, "x-gzip") == decoded(TEXT, "utf-8") == TEXT
    assert decoded(gzip.compress(packed), "gzip, gzip") == TEXT
    assert decoded(packed + packed) == TEXT + TEXT


def test_gzip_that_is_cut_anywhere_is_refused():
    packed = gzip.compress(TEXT[:300])
    for length in range(1, len(packed)):
        with pytest.raises(Refusal) as refusal:
            decoded(packed[:length])
        assert refusal.value.failure.reason is Reason.CUT_OFF


def test_the_limit_holds_after_inflating():
    assert decoded(gzip.compress(TEXT), limit=len(TEXT)) == TEXT
    with pytest.raises(Refusal, match="after inflating"):
        decoded(gzip.compress(TEXT), limit=len(TEXT) - 1)
