import random
import textwrap

from crawler.parse.similar import near_duplicates, sketch


def words(seed, count):
    generator = random.Random(seed)
    return " ".join(f"w{generator.randrange(3_000)}" for _ in range(count))


def linked(*texts):
    return near_duplicates(enumerate(map(sketch, texts)))


def test_a_short_page_with_another_last_updated_line_is_linked():
    dates = "Last updated on 3 March 2024 at 10:15", "Last updated on 19 June 2025 at 08:40"
    for seed in range(200):
        assert linked(*(f"{words(seed, 10)}\n{date}\n{words(-seed, 85)}" for date in dates)) == {1: 0}


def test_different_pages_on_one_template_are_not():
    assert linked(*(f"{words(0, 100)} {words(seed, 70)} {words(-1, 100)}" for seed in range(2, 300))) == {}


def test_text_with_no_spaces_is_compared_by_its_characters():
    one, other = (
        "".join(chr(random.Random(seed + n).randrange(0x4E00, 0x5E00)) for n in range(300))
        for seed in (0, 999)
    )
    assert linked(one + "更新于三月", other, one + "更新于六月") == {2: 0}


def test_thousands_of_copies_all_point_to_the_first():
    assert linked(*(f"{words(1, 120)} build {n}" for n in range(2_000))) == dict.fromkeys(range(1, 2_000), 0)


def test_a_page_is_never_linked_to_a_near_duplicate():
    text = words(1, 600).split()
    copies = linked(*(" ".join(text[start : start + 200]) for start in range(0, 400, 8)))
    assert len(set(copies.values())) > 5
    assert not set(copies) & set(copies.values())


def test_a_page_that_is_wrapped_anew_or_shifted_by_some_bytes_is_linked():
    text = words(1, 300)
    for shift in range(17):
        assert linked(text, "x" * shift + textwrap.fill(text, 30)) == {1: 0}


def test_all_of_a_very_long_page_counts():
    start, middle, end = (words(seed, 40_000) for seed in range(3))
    assert linked(start + middle, start + end, end + middle, "New. " + start + middle) == {3: 0}


def test_empty_and_very_short_pages_resemble_nothing_else():
    assert linked("", "", "one", "two", "one") == {4: 2}


def test_sketches_are_the_same_on_every_machine():
    assert (
        sketch("The pool keeps connections open for later requests.").hex()[:32]
        == "6a07cb63cdd89d912cf3e477dc16a2a4"
    )
