import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler import Corpus
from tests.support.search import names, write

PAGES = {
    "cpp": "# Bindings\n\nBuild the C++ extension with std::vector and a --dry-run first.",
    "c": "# Bindings\n\nBuild the C extension. C is the language of the C API.",
    "csharp": "# Bindings\n\nBuild the C# client.",
    "join": "# Paths\n\nCall `os.path.join` for it. What's more, it takes many parts.",
    "apart": "# Threads\n\nTo join a thread the os needs no path.",
    "camel": "# Accounts\n\nCall getUserName in JavaScript. It may fail with ERR_CONN_RESET.",
    "walrus": "# Operators\n\nWrite `x := 1` inside an expression.",
    "german": "# Dateien\n\nDie Größe der Straße ändern. Verbindungsaufbau prüfen.",
    "turkish": "# Kılavuz\n\nİSTANBUL için ışık ayarlarını değiştirin.",
    "chinese": "# 配置\n\n您可以设置连接超时时间。使用Python客户端。",
    "japanese": "# 設定\n\nデータベースのバックアップを作成します。",
    "korean": "# 안내\n\n데이터베이스를 백업합니다.",
    "russian": "# Руководство\n\nНастройка СЕРВЕРА.",
    "hindi": "# सहायता\n\nफ़ाइल खोलें और हिन्दी चुनें।",
    "linked": "# Links\n\nSee [the guide](https://elsewhere.example/zanzibar) for Acme™ tools.",
}


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    with Corpus(write(tmp_path_factory.mktemp("words") / "crawl.db", PAGES)) as corpus:
        yield corpus


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("C++", "cpp"),
        ("c#", "csharp"),
        ("C extension", "c"),
        ("std::vector", "cpp"),
        ("--dry-run", "cpp"),
        ("os.path.join", "join"),
        ("what's", "join"),
        ('"os.path.join(', "join"),
        ("UserName", "camel"),
        ("user name", "camel"),
        ("getusername", "camel"),
        ("javascript", "camel"),
        ("CONN_RESET", "camel"),
        (":=", "walrus"),
        ("expressions", "walrus"),
        *((typed, "german") for typed in ("Größe", "groesse", "grosse", "STRASSE", "aendern", "Verbindung")),
        ("pru\u0308fen", "german"),
        *((typed, "turkish") for typed in ("istanbul", "Istanbul", "IŞIK", "isik", "ayar", "kilavuz")),
        *((typed, "chinese") for typed in ("超时", "如何设置超时？", "python", "Ｐｙｔｈｏｎ")),
        *((typed, "japanese") for typed in ("バックアップ", "ﾃﾞｰﾀﾍﾞｰｽ")),
        ("백업", "korean"),
        ("сервера", "russian"),
        ("हिन्दी", "hindi"),
        ("acme", "linked"),
    ],
)
def test_text_is_found_as_it_is_typed(manual, query, page):
    assert names(manual.search(query))[:1] == [page]


@pytest.mark.parametrize(
    "query", ["", "  ", "\0", "zanzibar", "NEAR(zzz qqq)", '"""', "\udcff\udcfe", "zq " * 50_000]
)
def test_a_query_that_matches_nothing_finds_nothing(manual, query):
    assert manual.search(query) == []


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.text() | st.text('"*^:()-+ aAN设ü\u0301\u00ad'))
def test_any_text_is_a_query(manual, query):
    for hit in manual.search(f"{query} extension"):
        assert all(0 <= start < end <= len(hit.excerpt) for start, end in hit.highlights)
    assert "c" in names(manual.search(f"extension {query}", k=20))


def test_a_heading_counts_for_more_than_a_mention(path, corpus):
    write(path, {"mention": "# Other\n\nOnce, proxies.", "topic": "# Proxies\n\nRoute it through another."})
    assert names(corpus.search("proxies")) == ["topic", "mention"]


@pytest.mark.parametrize("name", ["__init__", "%x", "--force"])
def test_a_name_spelt_exactly_beats_its_bare_word(path, corpus, name):
    word = name.strip("_%-")
    write(
        path,
        {"word": f"# Notes\n\n{word} and {word}", "name": f"# Notes\n\nYou may also use `{name}` for this."},
    )
    assert names(corpus.search(f"What is {name}?")) == ["name", "word"]
    assert names(corpus.search(f"What is {word}?")) == ["word", "name"]


def test_keyword_search_loads_no_extra(path):
    script = (
        "import sys, crawler; assert crawler.Corpus(sys.argv[1]).search('cookies');"
        "assert not {'onnxruntime', 'httpx'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)
