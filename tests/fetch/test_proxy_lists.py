import pytest

from crawler.errors import UsageError
from crawler.fetch.proxies.environment import is_exempt
from crawler.fetch.proxies.lists import read_proxy_file
from crawler.fetch.proxies.proxy import Proxy, parse_proxy

ONE = "http://ann:secret@gate.example:8000"
TWO = "http://bob:secret@10.0.0.2:8001"


@pytest.fixture
def read(tmp_path):
    def save_and_read(text, encoding="utf-8"):
        (tmp_path / "proxies.txt").write_bytes(text.encode(encoding))
        return read_proxy_file(str(tmp_path / "proxies.txt"))

    return save_and_read


@pytest.mark.parametrize(
    "written",
    [
        ONE,
        "HTTP://ann:secret@Gate.Example:8000/",
        "ann:secret@gate.example:8000",
        "gate.example:8000:ann:secret",
        "gate.example:8000@ann:secret",
        "ann:secret:gate.example:8000",
        "http://gate.example:8000:ann:secret",
        f' "{ONE}" ',
    ],
)
def test_the_spellings_of_vendors(written):
    assert parse_proxy(written) == ONE


@pytest.mark.parametrize("password", ["a@b", "a/b", "a:b", "a#b1", "100%", "größe", "12345", "a,b;c1"])
@pytest.mark.parametrize("form", ["http://ann:{}@gate.example:8000", "gate.example:8000:ann:{}"])
def test_a_password_is_taken_as_it_was_pasted(form, password):
    proxy = Proxy.parse(parse_proxy(form.format(password)))
    assert (proxy.host, proxy.user, proxy.password) == ("gate.example", "ann", password)


@pytest.mark.parametrize(
    "written", [f"{ONE}#de", f"{ONE} DE", f"{ONE},de", "gate.example:8000:ann:secret de"]
)
def test_a_fixed_exit_may_be_labelled_with_its_country(written):
    assert parse_proxy(written) == f"{ONE}#de"


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("ftp://ann:secret@gate.example:21", "scheme"),
        ("ann:secret@gate.example", "no port"),
        ("ann:secret@gate.example:99999", "65535"),
        ("gate.example,1080,ann,secret,socks5", "add a header row"),
        ("ann:secret", "could not be read"),
        ("ann-{city}:secret@gate.example:8000", "placeholders"),
        ("gate.example:8000:ann:secret#de", "country or the end of its password"),
    ],
)
def test_a_bad_line_is_named_and_not_repeated(read, written, cause):
    with pytest.raises(UsageError, match=f"line 3: .*{cause}") as error:
        read(f"{ONE}\n\n{written}\n")
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        f"# Bought in May\n{ONE}  # the quick one\n\n{TWO}\n{ONE}",
        "\ufeffgate.example:8000:ann:secret\r\n10.0.0.2:8001:bob:secret\r\n",
        "gate.example:8000:ann:secret\r10.0.0.2:8001:bob:secret",
        "gate.example,8000,ann,secret\n10.0.0.2\t8001\tbob\tsecret",
        "Host,Port,Username,Password\ngate.example,8000,ann,secret\n10.0.0.2,8001,bob,secret\n,,,",
        '"login";"pass";"city";"IP";"port"\nann;secret;Ulm;gate.example;8000\nbob;secret;;10.0.0.2;8001',
        f"proxy\n{ONE}\n{TWO}",
    ],
)
def test_files_as_they_are_handed_out(read, text):
    assert read(text) == (ONE, TWO)


def test_a_table_may_give_the_protocol_and_the_country(read):
    table = 'ip,port,protocol,country,user,password\n10.0.0.2,1080,SOCKS5,DE,ann,"a,%41"'
    assert read(table) == ("socks5://ann:a%2C%2541@10.0.0.2:1080#de",)


def test_a_file_with_no_proxy_is_refused(read):
    with pytest.raises(UsageError, match="lists no proxy"):
        read("# none yet\n")


def test_no_proxy_names_domains_ports_and_networks():
    names = "example.com, .corp.test,wiki.test:8080 10.0.0.0/8"
    exempt = [("example.com", 80), ("a.example.com", 80), ("a.corp.test", 80), ("wiki.test", 8080)]
    assert all(is_exempt(host, port, names) for host, port in [*exempt, ("10.1.2.3", 80)])
    assert not any(is_exempt(host, 80, names) for host in ("badexample.com", "wiki.test", "11.0.0.1"))
