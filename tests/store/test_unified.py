import random
import re

from crawler.store.unified import unified_diff


def patched(old, diff):
    lines, result, done = old.split("\n") if old else [], [], 0
    for line in diff.split("\n")[2:-1]:
        if hunk := re.match(r"@@ -(\d+),(\d+)", line):
            start = int(hunk[1]) - (hunk[2] != "0")
            result, done = result + lines[done:start], start
            continue
        if line[0] != "+":
            assert lines[done] == line[1:]
            done += 1
        if line[0] != "-":
            result.append(line[1:])
    return "\n".join(result + lines[done:])


def test_applying_the_diff_gives_the_new_text():
    rng = random.Random(0)
    for _ in range(500):
        old = [f"line {rng.randrange(rng.choice([3, 40]))}" for _ in range(rng.randrange(30))]
        new = [line if rng.random() < 0.8 else f"line {rng.randrange(40)}" for line in old]
        start = rng.randrange(len(new) + 1)
        new[start : start + rng.randrange(5)] = rng.sample(old, min(len(old), rng.randrange(4)))
        old, new = "\n".join(old), "\n".join(new)
        assert patched(old, unified_diff(old, new, "a", "b")) == new


def test_it_shows_a_change_with_three_lines_on_each_side():
    old = "\n".join("abcdefghij")
    assert unified_diff(old, old.replace("e", "E"), "old", "new") == (
        "--- old\n+++ new\n@@ -2,7 +2,7 @@\n b\n c\n d\n-e\n+E\n f\n g\n h\n"
    )
    assert unified_diff(old, old, "old", "new") == ""


def test_a_long_page_with_a_change_in_every_other_paragraph_shows_just_those():
    old = "\n\n".join(f"paragraph {n}" for n in range(10_000))
    new = "\n\n".join(f"paragraph {n}" + "!" * (n % 2) for n in range(10_000))
    assert unified_diff(old, new, "a", "b").count("\n-") == 5_000
