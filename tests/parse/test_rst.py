import pytest

from crawler.parse.page import extract


def read(text):
    return extract(text.encode(), "https://a.test/docs/a.rst")


def test_titles_become_headings_with_anchors():
    page = read("=====\nGuide\n=====\n\n.. _label:\n\nSet up\n~~~~~~\nWords.\n\n.. a comment")
    assert (page.title, page.markdown) == ("Guide", "# Guide\n\n## Set up\n\nWords.")
    assert page.anchors == ((0, "guide"), (2, "set-up"))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Run::\n\n   # one\n\n     two", "Run:\n\n```\n# one\n\n  two\n```"),
        (
            ".. code-block:: sh\n   :linenos:\n   :caption: Here\n\n   ls *",
            "Caption: Here\n\n```sh\nls *\n```",
        ),
        (
            ".. warning:: Mind\n   the ``gap``.\n\n   Truly.",
            "> **Warning**\n>\n> Mind the `gap`.\n>\n> Truly.",
        ),
        ("==  ==\nA   B\n==  ==\n1   2\n==  ==", "| A | B |\n| --- | --- |\n| 1 | 2 |"),
        (
            ".. list-table::\n   :header-rows: 1\n\n   * - A\n     - B\n   * - 1\n     - 2",
            "| A | B |\n| --- | --- |\n| 1 | 2 |",
        ),
        (
            "See Python_ and `this <b.rst>`_.\n\n.. _Python: https://p.test/",
            "See [Python](https://p.test/) and [this](https://a.test/docs/b.rst).",
        ),
        (
            "Call :meth:`~a.Pool.close`, see :ref:`the guide <g>` and :pep:`8`.",
            "Call `close`, see the guide and PEP 8.",
        ),
        (
            ".. class:: Pool(size=1)\n\n   Holds.\n\n   :param size: How many.",
            "*class* `Pool(size=1)`\n\nHolds.\n\n- **param size**: How many.",
        ),
        (".. versionadded:: 2.0\n   The *size*.", "*Added in version* 2.0 The *size*."),
        ("|name| and |release|\n\n.. |name| replace:: **Pool**", "**Pool** and |release|"),
        (".. made-up::\n\n   Still here.", "Still here."),
        ("An *open mark", "An \\*open mark"),
    ],
)
def test_markup_becomes_markdown(written, expected):
    assert read(written).markdown == expected


@pytest.mark.parametrize(
    "directive",
    [
        ".. include:: {}",
        ".. literalinclude:: {}",
        ".. raw:: html\n   :file: {}",
        ".. csv-table::\n   :file: {}",
    ],
)
def test_no_file_is_read(directive, tmp_path):
    (tmp_path / "other.txt").write_text("private")
    markdown = read(f"Words.\n\n{directive.format(tmp_path / 'other.txt')}").markdown
    assert markdown.startswith("Words.")
    assert "private" not in markdown
