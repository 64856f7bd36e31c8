"""Certificates are verified, and a company can add its own authority."""

from datetime import datetime

import pytest

from crawler.errors import UsageError
from tests.support.tls import Authority


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


async def test_an_unknown_authority_is_refused_until_its_file_is_given(new_site, authority, crawl, refresh):
    site = new_site(tls=authority.server())
    paths = site.pages(3)
    assert "--ca-file" in (await crawl(site)).why(site.url()).explanation
    assert site.log == []
    assert (await crawl(site, ca_file=authority.file)).paths() == paths
    site.page("/p1", "<p>Changed since.</p><p>" + "Now it says more. " * 30 + "</p>")
    assert "Changed since." in (await refresh()).text()


async def test_a_wrong_name_or_an_old_date_is_refused_with_its_cause(new_site, authority, crawl):
    misnamed = new_site(tls=authority.server("other.test"))
    dates = {"not_before": datetime(2001, 1, 1), "not_after": datetime(2002, 1, 1)}
    expired = new_site(tls=authority.server("127.0.0.2", **dates))
    corpus = await crawl(misnamed, expired, ca_file=authority.file)
    assert "mismatch" in corpus.why(misnamed.url()).explanation
    assert "expired" in corpus.why(expired.url()).explanation
    assert misnamed.log == expired.log == []


async def test_one_sources_authority_does_not_vouch_for_another_source(new_site, authority, crawl, tmp_path):
    site = new_site(tls=authority.server())
    site.page("/ours/")
    site.page("/theirs/")
    seeds = tmp_path / "seeds.toml"
    seeds.write_text(
        f'[[source]]\nurl = "{site.url("/ours/")}"\nca_file = "company-ca.pem"\n'
        f'[[source]]\nurl = "{site.url("/theirs/")}"\n'
    )
    assert (await crawl(seeds)).paths() == {"/ours/"}


async def test_the_usual_variable_names_the_authorities(new_site, authority, crawl, monkeypatch):
    site = new_site(tls=authority.server())
    site.page("/", "<p>" + "A page of many TLS records. " * 20_000 + "The end.</p>")
    monkeypatch.setenv("SSL_CERT_FILE", authority.file)
    assert (await crawl(site)).page("/").markdown.strip().endswith("The end.")


async def test_a_file_with_no_certificate_is_named_before_any_request(site, crawl, tmp_path):
    (tmp_path / "notes.pem").write_text("Ask the help desk.")
    with pytest.raises(UsageError, match=r"notes\.pem.*no PEM certificate"):
        await crawl(site, ca_file=str(tmp_path / "notes.pem"))
    assert site.log == []
