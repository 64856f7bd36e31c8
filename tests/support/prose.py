"""Seeded Markdown in many scripts. Every word is numbered, so that a lost or moved one shows."""

import random
from itertools import count

WORDS = [
    *("cache", "Timeout", "it's", "/usr/bin", "x_y", "`a b`", "3.14", "<|endoftext|>", "Größe", "данные"),
    *(
        "مرحبا",
        "नमस्ते",
        "設定ファイル",
        "ภาษาไทย",
        "한국어",
        "👩‍👩‍👧‍👦",
        "e\u0301\u0301",
        "a\u00a0b",
        "**bold**",
    ),
]
CODE = ["# step", "x = {}", "    return", "\tif (a) {", "// note", "", "| a |", "[a](b)", "- item", "```"]


class Author:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = count()

    def mark(self):
        return f"§{next(self.numbers)}"

    def words(self, most):
        return " ".join(self.random.choices(WORDS, k=self.random.randint(1, most)))

    def size(self, usual):
        return self.random.randint(1, usual * self.random.choice([1, 1, 1, 8]))

    def paragraph(self):
        ends = [". ", ". ", "。", ".\n", ", ", "\n", " # ", " ``` "]
        sentences = (f"A{self.mark()} {self.words(9)}" for _ in range(self.size(4)))
        return "".join(text + self.random.choice(ends) for text in sentences) + self.random.choice(
            ["end", "so:"]
        )

    def code(self):
        lines = (self.random.choice(CODE) for _ in range(self.size(7)))
        body = "\n".join(line if line in ("", "```") else f"{line} {self.mark()}" for line in lines)
        fence = self.random.choice(["````", "~~~"])
        return f"{fence}python\nstart {self.mark()}\n{body}\n{fence}"

    def table(self):
        rows = (f"| {self.mark()} | {self.words(2)} |" for _ in range(self.size(5)))
        return "\n".join(["| Name | Use |", "| --- | --- |", *rows])

    def items(self, depth):
        marker = self.random.choice(["- ", "1. ", "*   "])
        texts = (f"B{self.mark()}\n\n{self.block(depth + 1)}" for _ in range(self.random.randint(1, 3)))
        return "\n".join(marker + text.replace("\n", "\n" + " " * len(marker)) for text in texts)

    def quote(self, depth):
        return "> " + f"{self.block(depth + 1)}\n\n{self.block(depth + 1)}".replace("\n", "\n> ")

    def block(self, depth=0):
        simple = [self.paragraph, self.paragraph, self.code, self.table]
        nested = [lambda: self.items(depth), lambda: self.quote(depth)] if depth < 2 else []
        return self.random.choice(simple + nested)()

    def section(self, level):
        blocks = [self.block() for _ in range(self.random.choice([0, 1, 1, 2, 5]))]
        return "\n\n".join([f"{'#' * level} Topic {next(self.numbers)}", *blocks])

    def page(self):
        sections = [self.section(self.random.randint(1, 4)) for _ in range(self.random.randint(1, 6))]
        return "\n\n".join([self.paragraph(), *sections, self.paragraph()])
