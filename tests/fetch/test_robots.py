import base64
import json
import random
import re
from pathlib import Path

import pytest

from crawler import limits
from crawler.fetch.robots import Robots, product_token

CASES = Path(__file__).parents[3] / "shared" / "robots" / "cases.jsonl"


def parse(text, agent="docbot"):
    return Robots.parse(text.encode(), agent)


def allows(text, path):
    return parse(text).allows(f"https://example.com{path}")


@pytest.mark.skipif(not CASES.exists(), reason="the conformance cases are in ../shared, which is absent")
def test_the_standard_conformance_cases():
    cases = [case for case in map(json.loads, CASES.read_bytes().splitlines()) if case["kind"] == "standard"]
    wrong = [
        case["id"]
        for case in cases
        if Robots.parse(base64.b64decode(case["robots_b64"]), case["agent"]).allows(case["url"])
        != case["allowed"]
    ]
    assert (len(cases), wrong) == (124, [])


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("Disallow: /*q=", "/?q=1", False),
        ("Disallow: /a\nAllow: /a/b", "/a/b/c", True),
        ("Allow: /a\nDisallow: /a/b", "/a/b/c", False),
        ("Disallow: /a\nAllow: /a", "/a", True),
        ("Disallow: /*.pdf$", "/a.pdf.pdf", False),
        ("Disallow: /*.pdf$", "/a.pdf?page=2", True),
        ("Disallow: /größe", "/gr%c3%b6%C3%9Fe", False),
        ("Disallow: /%7Euser", "/~user", False),
        ("Disallow: /a%2Fb", "/a/b", True),
        ("Disallow: /a%2A", "/ab", True),
        ("Disallow: /a%2A", "/a*", False),
        ("Disallow: /", "/robots.txt", True),
        ("Disallow:", "/a", True),
        ("Disallow: /a # and no more", "/a", False),
        ("disallow /a", "/a", False),
    ],
)
def test_rules(rules, path, allowed):
    assert allows(f"User-agent: *\n{rules}", path) is allowed


@pytest.mark.parametrize(
    ("head", "is_ours"),
    [
        ("User-agent: DocBot", True),
        ("User-agent: docbot/1.0", True),
        ("User agent: docbot", True),
        ("\ufeffUser-agent: docbot", True),
        ("User-agent: docbot\rUser-agent: other", True),
        ("User-agent: docbot\nCrawl-delay: 1\nOdd: line\n\nUser-agent: other", True),
        ("User-agent: doc", False),
        ("User-agent: docbot-images", False),
        ("User-agent: docbot\nAllow: /b\nUser-agent: *", False),
    ],
)
def test_a_group_is_chosen_by_the_exact_product_token(head, is_ours):
    assert allows(f"{head}\nDisallow: /a", "/a") is not is_ours


def test_the_product_token_is_the_first_word():
    assert product_token("DocBot/1.0 (+https://github.com/us)") == "docbot"


@pytest.mark.parametrize(
    ("value", "seconds"), [("2", 2), ("0,5", 0.5), ("10 seconds", 10), ("-1", None), ("nan", None)]
)
def test_crawl_delay(value, seconds):
    robots = parse(f"User-agent: other\nCrawl-delay: 99\nAllow: /\nUser-agent: *\nCrawl-delay: {value}")
    assert robots.crawl_delay == seconds


def test_sitemaps_belong_to_no_group():
    robots = parse("Sitemap: /a.xml\nUser-agent: other\nDisallow: /\nSitemap: /b.xml\nSitemap: /a.xml")
    assert robots.sitemaps == ("/a.xml", "/b.xml")


def test_content_signals_may_name_a_path():
    robots = parse("User-agent: *\nContent-Signal: search=yes, ai-input=no\nContent-Signal: /a/ ai-input=yes")
    assert (robots.allows_ai_input("/a/1"), robots.allows_ai_input("/b")) == (True, False)
    assert parse("User-agent: *\nContent-Signal: ai-train=no").allows_ai_input("/b")


def test_a_rule_that_the_size_limit_cuts_does_not_open_the_site():
    head, kept = "User-agent: *\nDisallow: /\n", "\nAllow: /"
    assert not allows(head.ljust(limits.ROBOTS_BYTES - len(kept), "#") + kept + "public", "/private")


def test_many_wildcards_do_not_backtrack():
    assert allows("User-agent: *\nDisallow: /" + "*a" * 500 + "*b$", "/" + "a" * 1_900)


def test_wildcards_agree_with_a_regular_expression():
    rng = random.Random(1)
    for _ in range(3_000):
        pattern = "/" + "".join(rng.choices("ab/*", k=rng.randrange(6))) + rng.choice(("", "$"))
        path = "/" + "".join(rng.choices("ab/", k=rng.randrange(7)))
        matches = re.match(pattern.replace("*", ".*"), path) is not None
        assert allows(f"User-agent: *\nDisallow: {pattern}", path) is not matches, (pattern, path)


def test_stray_bytes_neither_raise_nor_undo_a_rule():
    rng = random.Random(2)
    keys = (b"Disallow:", b"Crawl-delay:", b"Sitemap:", b"Content-Signal: ai-input", b"User-agent:", b"")
    for _ in range(1_000):
        noise = b"\n".join(rng.choice(keys) + rng.randbytes(rng.randrange(8)) for _ in range(6))
        assert not Robots.parse(b"User-agent: *\nDisallow: /a\n" + noise, "docbot").allows("/a")
