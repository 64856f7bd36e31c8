import pytest

from crawler import UsageError
from crawler.search.intervals import hit_rate, mean_reciprocal_rank
from crawler.search.questions import Question, read_questions
from tests.support.search import write

ASKED = [Question("Why, then?", "a.html", "Größe"), Question("How?", "b.html")]


def test_each_miss_has_its_cause(path, corpus):
    write(
        path, {"cut": "# Cut\n\n## One\n\n" + "First half. " * 40 + "\n\n## Two\n\n" + "Second half. " * 40}
    )
    [result] = corpus.evaluate(
        [
            {"question": "session cookies", "url": "/cookies#top", "answer": "SENDS them-back"},
            {"question": "session cookies request", "url": "timeouts"},
            {"question": "dough", "answer": "hot oven"},
            {"question": "cookies", "url": "bread", "answer": "hot oven"},
            {"question": "cookies", "url": "cookies", "answer": "chocolate"},
            {"question": "cookies", "url": "ookies", "answer": "session"},
            {"question": "half", "url": "cut", "answer": "First half. Two Second half"},
        ]
    )
    assert result.ranks == (1, 2, 1, None, None, None, None)
    assert (result.hit_at_1.value, result.hit_at_5.value, result.mrr_at_10.value) == (2 / 7, 3 / 7, 2.5 / 7)
    assert [miss.why for miss in result.misses] == [
        "ranked too low",
        "answer not in the corpus",
        "page not in the corpus",
        "answer split between chunks",
    ]


def test_chunk_settings_are_compared_on_copies(path, corpus, endpoint):
    write(
        path,
        {"long": "# Long\n\n" + "\n\n".join(f"Fact {n} is about item{n} alone. " * 4 for n in range(20))},
    )
    corpus.embed(model="words", endpoint=endpoint.url)
    before = list(corpus.chunks(vectors=True))
    results = corpus.evaluate(
        [Question("item7", "long", "about item7")], chunk_tokens=[100, 512], overlap=[0, 20]
    )
    assert [(each.chunk_tokens, each.overlap) for each in results[::3]] == [
        (100, 0),
        (100, 20),
        (512, 0),
        (512, 20),
    ]
    assert [each.mode for each in results[:3]] == ["keyword", "vector", "hybrid"]
    assert results[0].passages > results[-1].passages
    assert all(each.hit_at_5.value == 1 for each in results)
    assert list(corpus.chunks(vectors=True)) == before


def test_intervals():
    wilson = hit_rate([1] * 8 + [None] * 2, 5)
    assert (wilson.low, wilson.high) == pytest.approx((0.490, 0.943), abs=0.001)
    few, many = mean_reciprocal_rank([1, None] * 10), mean_reciprocal_rank([1, None] * 200)
    assert few.low < many.low < 0.5 < many.high < few.high
    assert mean_reciprocal_rank([1, 1, 1]).low < 0.8


@pytest.mark.parametrize(
    "text",
    [
        '{"question": "Why, then?", "url": "a.html", "answer": "Größe"}\r\n\n'
        '{"question": "How?", "url": "b.html"}',
        '[{"Question": "Why, then?", "url": "a.html", "answer": "Größe"},\n'
        '{"question": "How?", "url": "b.html", "answer": null}]',
        '\ufeffquestion,url,answer\r\n"Why, then?",a.html,Größe\r\nHow?,b.html\r\n,,\r\n',
        "Our questions\n\nAnswer ; URL ; Question;note\nGröße; a.html ;Why, then?;x\n;b.html;How?;\n",
        '```jsonl\n# ours\n{"question": "Why, then?", "url": "a.html", "answer": "Größe"}\n'
        '// hard\n{"question": "How?", "url": "b.html"}\n```\n',
        '```csv\nquestion,url,answer\n"Why, then?",a.html,Größe\nHow?,b.html,\n```',
        "question\turl\tanswer\nWhy, then?\ta.html\tGröße\nHow?\tb.html\t\n",
    ],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, text):
    (tmp_path / "questions").write_bytes(text.encode())
    assert read_questions(tmp_path / "questions") == ASKED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no questions"),
        (b"query,page\nWhy?,a", "header question,url,answer"),
        (b"question,url,answer\nWhy, then?,a.html,x", "line 2: more cells"),
        (b'question,url\n"Why?,a\nHow?,b', "not valid CSV"),
        (b'{"question": "Why?", "url": "a"}\n{"question": "How?"}', "line 2: a question needs"),
        (b'{"question": "Why?", "url": "a"}\n\n{oops}', "line 3: not valid JSON"),
        (b'{"question": "Why?", "url": ["a"]}', "each one text"),
        ("question,url\nGröße,a".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, content, message):
    (tmp_path / "questions").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        read_questions(tmp_path / "questions")
