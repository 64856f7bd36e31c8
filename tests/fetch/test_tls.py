"""Certificates are verified, and a company can add its own authority."""

import ssl
from datetime import datetime

import pytest
import trustme

from crawler.errors import UsageError
from crawler.models import Route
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


async def test_a_missing_intermediate_certificate_is_named_and_can_be_given(new_site, send, tmp_path):
    root = trustme.CA()
    intermediate = root.create_child_ca()
    issued = intermediate.issue_cert("127.0.0.1")
    files = {
        "server": issued.private_key_pem.bytes() + issued.cert_chain_pems[0].bytes(),
        "root": root.cert_pem.bytes(),
        "intermediate": intermediate.cert_pem.bytes(),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server")
    site = new_site(tls=context)
    failure = await send(site.url(), route=Route(ca_file=str(tmp_path / "root")))
    assert "does not send its intermediate certificate" in failure.detail
    assert (await send(site.url(), route=Route(ca_file=str(tmp_path / "intermediate")))).status == 404
