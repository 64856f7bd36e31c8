import io
import sys

import pytest

from crawler.errors import UsageError
from crawler.seeds import parse_seed, read_seed_file, read_seeds

A, B = "https://a.example/docs/", "https://b.example/"


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8"):
        (tmp_path / "seeds").write_bytes(content.encode(encoding))
        return read_seed_file(tmp_path / "seeds")

    return read


@pytest.mark.parametrize(
    ("typed", "url", "name"),
    [
        ("Docs.Example.com", "https://docs.example.com/", "docs.example.com"),
        ("docs.rs", "https://docs.rs/", "docs.rs"),
        ("localhost:8000/docs", "https://localhost:8000/docs", "localhost:8000/docs"),
        ("127.0.0.1:8000", "https://127.0.0.1:8000/", "127.0.0.1:8000"),
        ("[::1]:8000", "https://[::1]:8000/", "[::1]:8000"),
        ("http://wiki/", "http://wiki/", "wiki"),
        ("a.example/@scope/llms.txt", "https://a.example/@scope/llms.txt", "a.example/@scope/llms.txt"),
        (f" <{A}?utm_source=x#top>\u200b", A, "a.example/docs"),
        ("a.example/#/guide", "https://a.example/#/guide", "a.example/#/guide"),
        ("bücher.example", "https://xn--bcher-kva.example/", "xn--bcher-kva.example"),
    ],
)
def test_an_address_as_it_is_typed(typed, url, name):
    seed = parse_seed(typed)
    assert (seed.url, seed.name, seed.own) == (url, name, {})


@pytest.mark.parametrize(
    "typed",
    [
        *[
            "",
            "docs",
            "42",
            "3.11",
            "/docs",
            "./a.b",
            "seeds.txt",
            r"C:\docs\a.b",
            "two words.com",
            "*.a.example",
        ],
        *["ftp://a.example", "file:///etc/hosts", "mailto:me@a.example", "me@a.example", "javascript:a.bc"],
        *["https://", "htps://a.example", "https//a.example", "https://https://a.example", "https://a:99999"],
        f"{A},{B}",
    ],
)
def test_what_is_not_an_address_is_refused(typed):
    with pytest.raises(UsageError, match="is not a web address"):
        parse_seed(typed)


def test_a_file_given_as_a_seed_gets_a_hint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my.sites").touch()
    with pytest.raises(UsageError, match="--seeds"):
        read_seeds("my.sites", None)


def test_a_login_leaves_the_address():
    seed = parse_seed("https://me:p%40ss@a.example/docs/")
    assert (seed.url, seed.name, seed.own) == (A, "a.example/docs", {"basic_auth": "me:p@ss"})
    with pytest.raises(UsageError) as error:
        parse_seed("https://me:hunter2/x@a.example/")
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    "content",
    [
        f"# Größe\n\n{A}  # a note\nb.example",
        f"{A}\r\n{B}\r\n",
        f"{A}\r{B}\r",
        f'"{A}",\n“{B}”;\n',
        f"- {A}\n• {B}\n",
        f"1. [A]({A}): its manual\n2) <{B}>\n",
        f"\xa0{A}\xa0\n\t{B}\u200b\n",
        f"{A}, {B}\n",
        f"{A},{B}\n",
        f"URL\n{A},,\n,,\n{B}\n",
        f"My sites\n\nSite name;Link;Mirror\nNode.js;{A};https://c.example\nB;b.example;\n",
        f'sep=,\nname,url\n"A, the manual",{A}\nB,"{B}"\n',
        f'#,url,notes\n1,{A},"see #2\nand more"\n2,{B},\n',
        f"```text\n{A}\n{B}\n```\n",
        f"Node.js\t{A}\nB\t{B}\n",
        f"{A}\n{B}\na.example/docs\n{B}\n",
    ],
)
def test_a_list_as_people_save_it(read, content):
    assert [seed.url for seed in read(content)] == [A, B]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("content", [f"# Größe\r\n{A}\r\n", f'# Größe\r\n[[source]]\r\nurl = "{A}"\r\n'])
def test_encodings_of_windows(read, content, encoding):
    assert [seed.url for seed in read(content, encoding)] == [A]


def test_a_comma_or_an_equals_sign_may_belong_to_an_address(read):
    assert [seed.url for seed in read(f'{A}?v=1,2\n"{B}a,b"\n')] == [f"{A}?v=1,2", f"{B}a,b"]


def test_standard_input_names_no_file(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(A.encode())))
    assert [(seed.url, seed.file) for seed in read_seed_file("-")] == [(A, None)]


def test_toml_keeps_defaults_apart_from_a_source_s_own_settings(read, tmp_path):
    first, second = read(f"""
        [defaults]
        rate = 2
        chunk-tokens = 256

        [[source]]
        url = "me:${{PASS}}@a.example/docs/"
        name = "manual"
        ca_file = "ca.pem"

        [[source]]
        url = "{B}"
    """)
    assert (first.url, first.name, first.file) == (A, "manual", str(tmp_path / "seeds"))
    assert first.own == {"basic_auth": "me:${PASS}", "ca_file": str(tmp_path / "ca.pem")}
    assert (second.name, second.own, second.defaults) == ("b.example", {}, {"rate": 2, "chunk_tokens": 256})


SOURCE = f'[[source]]\nurl = "{A}"\n'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{A}\n\nnot an address\n", "seeds, line 3: .* not a web address"),
        (f"{A} the manual\n", "line 1: .* not a web address"),
        (f"{A},Manual\n", "line 1: a comma"),
        (f"name,url\nA,{A}\nB\n", "line 3"),
        (f'url,notes\n{A},"open\n{B},\n', "quotation mark"),
        (f"docs example com\n{A}\n", "line 1"),
        ("# nothing\n", "names no seed"),
        ("PK\x03\x04\0\0", "not plain text"),
        ("<?xml version='1.0'?><urlset/>", "by its web address"),
        (f"{SOURCE}rate = 1\n{SOURCE}rtae = 1\n", "line 6: unknown setting 'rtae'; did you mean rate"),
        (f"{SOURCE}{SOURCE}[source.headers]\nHost = 'x'\n", "line 5: headers cannot set Host"),
        (f"[defaults]\nrate = 0\n{SOURCE}", "line 2: rate must be"),
        (f"{SOURCE}overlap = 5\n", r"line 3: .* move it to \[defaults]"),
        (f"{SOURCE}max-pages = 5\nmax_pages = 6\n", "line 4: max_pages is set twice"),
        (f"rate = 1\n{SOURCE}", "line 1: 'rate' is neither"),
        (f'[[sources]]\nurl = "{A}"\n', "line 1: 'sources' is neither"),
        (f'[source]\nurl = "{A}"\n', "line 1: .* double brackets"),
        (f"{SOURCE}[[source]]\nrate = 1\n", "line 3: .* needs a url"),
        (f"[[source]]\nurl = “{A}”\n", "line 2.*straight quotes"),
        (
            f'{SOURCE}name = "x"\n[[source]]\nurl = "{B}"\nname = "x"\n',
            "line 4: the name 'x' is taken.*line 1",
        ),
        (f"{SOURCE}{SOURCE}rate = 2\n", "line 3: the name .* is taken"),
    ],
)
def test_a_fault_is_named_with_its_place(read, content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


def test_one_address_under_two_names_is_refused(read):
    with pytest.raises(UsageError, match="line 4: this address is already the source 'one'"):
        read(f'[[source]]\nurl = "{A}"\nname = "one"\n[[source]]\nurl = "{A}"\nname = "two"\n')


def test_a_missing_file_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match=r"cannot read .*absent"):
        read_seed_file(tmp_path / "absent")
