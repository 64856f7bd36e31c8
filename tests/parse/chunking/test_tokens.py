import hashlib
import os
import random
import shutil
import subprocess
import sys

import pytest
import tiktoken
from tiktoken_ext.openai_public import o200k_base

from crawler.errors import UsageError
from crawler.models import Chunking
from crawler.parse.chunking.chunks import chunk
from crawler.parse.chunking.tokens import TABLE, Ruler, token_counter
from tests.support.prose import Author

ADDRESS = b"https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"


def test_the_bundled_table_is_the_one_that_tiktoken_pins():
    digest = hashlib.sha256(TABLE.read_bytes()).hexdigest()
    assert digest == "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"


def test_counts_equal_those_of_tiktokens_own_encoding(tmp_path, monkeypatch):
    shutil.copy(TABLE, tmp_path / hashlib.sha1(ADDRESS).hexdigest())
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    reference = tiktoken.Encoding(**o200k_base())
    pages = [Author(seed).page() for seed in range(10)]
    for text in [*pages, "WE'LL see 1234567\r\n\r\n  /x", "".join(pages) * 12]:
        assert token_counter()(text) == len(reference.encode_ordinary(text))


def test_it_loads_with_an_empty_cache_and_no_network(tmp_path):
    script = (
        "import sys; sys.addaudithook(lambda event, _: event.startswith('socket.') and sys.exit(event));"
        "from crawler.parse.chunking.tokens import token_counter; print(token_counter()('hello world'))"
    )
    environment = os.environ | {"TIKTOKEN_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).strip() == b"2"
    assert not list(tmp_path.iterdir())


def test_a_million_spaces_are_counted():
    assert 7_000 < token_counter()(" " * 1_100_000 + "x") < 10_000


def test_a_joined_count_is_exact_wherever_the_parts_meet():
    scraps = [*"\n\n\n   /.'\t\r\xa0\x1c", "s", "word", "Word", "123", "語", "\u0301"]
    generator, ruler = random.Random(0), Ruler("o200k_base")
    for _ in range(5_000):
        texts = ["".join(generator.choices(scraps, k=generator.randint(0, 6))) for _ in range(3)]
        texts[0] += generator.choice(["", "\n"])
        assert ruler.join(texts, sum(map(ruler.count, texts))) == ruler.measure("".join(texts).rstrip())


@pytest.mark.parametrize("name", ["o200k", "", "no\nsuch", "a\0b"])
def test_a_bad_name_is_one_line_that_says_what_to_give(name):
    with pytest.raises(UsageError, match=r"\Atokenizer .* give a tiktoken encoding.*\Z"):
        token_counter(name)


def test_a_hugging_face_file_counts_without_its_truncation_or_padding(tmp_path):
    tokenizers = pytest.importorskip("tokenizers", reason="needs the embed extra")
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.truncation, tokenizer.padding = tokenizers.Truncation(4), tokenizers.Padding(length=4)
    tokenizer.save(file := tmp_path / "tokenizer.json")

    assert [token_counter(str(file))(text) for text in ("a", "a b c d e f")] == [1, 6]
    chunks = chunk(Author(1).page(), Chunking(40, tokenizer=str(tmp_path)))
    assert all(piece.tokens == len(piece.text.split()) <= 40 for piece in chunks)

    (broken := tmp_path / "broken.json").write_text("{")
    with pytest.raises(UsageError, match="could not be loaded"):
        token_counter(str(broken))
