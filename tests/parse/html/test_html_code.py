import pytest

from tests.support.html_pages import convert, fences

CODE = "if x:\n    # step two\n\n    go()\n"
LINES = CODE.splitlines()


def each(template):
    return "".join(template.format(line=line, number=number) for number, line in enumerate(LINES, 1))


@pytest.mark.parametrize(
    "listing",
    [
        f"<pre>{CODE}</pre>",
        f"<pre>{CODE.replace(chr(10), '&#13;' + chr(10))}</pre>",
        f"<pre>{each('{line}<br>')}</pre>",
        f"<pre><code>{each('<span class=token-line><span>{line}</span><br></span>')}</code></pre>",
        f"<pre><code>{each('<span class=line>{line}</span>')}</code></pre>",
        f"<pre><code>{each('<span class=line>{line}</span>' + chr(10))}</code></pre>",
        f"<pre><code>{each('<span class=line>{line}</span><br>')}</code></pre>",
        f"<pre><code>{each('<span data-line>{line}</span>')}</code></pre>",
        f"<pre><code>{each('<div><div class=gutter>{number}</div><div>{line}</div></div>')}</pre>",
        f"<pre>{each('<span class=linenos>{number}</span>{line}' + chr(10))}</pre>",
        f"<pre>{each('<span style=user-select:none>{number}</span>{line}' + chr(10))}</pre>",
        f"<pre><button>Copy</button><code>{CODE}</code></pre>",
        f"<div class=fragment>{each('<div class=line>{line}</div>' + chr(10))}</div>",
        f"<table><tr><td><pre>1\n2\n3\n4</pre><td><pre>{CODE}</pre></table>",
        f"<pre><code><table><tr><td class=gutter><pre>1\n2</pre><td><pre>{CODE}</pre></table></code></pre>",
        f"<p><code>{each('{line}<br>').replace(' ', '&nbsp;')}</code></p>",
        f"<div><code>{CODE}</code></div>",
        f"<pre>{each('<code>{line}</code>')}</pre>",
        f"<pre>{each('<code class=language-none>{line}</code>' + chr(10))}</pre>",
        f"<pre>{each('<div class=a><span class=b>{number}</span><div class=c>{line}</div></div>')}</pre>",
        f"<pre>{each('<i class=q>{number}</i>{line}' + chr(10))}</pre>",
        f"<pre><span>1\n2\n3\n4\n</span><code>{CODE}</code></pre>",
        f"<pre><div>{each('<div>{number}</div>')}</div><code>{CODE}</code></pre>",
        f"<div class=code-block>\n{CODE}</div>",
        f"<div class=CodeSample>{each('<p class=Code>{line}<br></p>').replace('  ', '&nbsp;' * 2)}</div>",
        each("<p class=Code>{line}<br></p>\n").replace("  ", "&nbsp;" * 2),
        f"<div class=ace_editor><div>{each('<div>{number}</div>')}</div>"
        f"{each('<div class=ace_line>{line}</div>')}</div>",
        "<div class=monaco-editor><textarea></textarea>"
        + "".join(f"<div class=view-line style=top:{19 * n}px>{LINES[n]}</div>" for n in (3, 0, 2, 1))
        + "</div>",
        "<div class=CodeMirror-measure><pre>xxxxxxxxxx</pre></div><div class=CodeMirror-code>"
        + "".join(f"<pre class=CodeMirror-line>{line or '&#x200b;'}</pre>" for line in LINES)
        + "</div>",
        f"<pre class=light>{CODE}</pre><pre class=dark>{CODE}</pre>",
    ],
)
def test_code_is_exact_however_its_lines_are_built(listing):
    assert convert(listing) == f"```\n{CODE}```"


def test_space_between_tokens_is_kept():
    assert convert("<pre><span>let</span><span> </span><span>x</span></pre>") == "```\nlet x\n```"


def test_indentation_in_its_own_span_is_kept():
    listing = "<pre><div><span>a</span></div><div><span>  </span><span>b</span></div></pre>"
    assert convert(listing) == "```\na\n  b\n```"


@pytest.mark.parametrize(
    ("listing", "language"),
    [
        ("<pre><code class='hljs language-c++'>x</code></pre>", "c++"),
        ("<pre data-language=TOML>x</pre>", "toml"),
        ("<div class='highlight-python notranslate'><div class=highlight><pre>x</pre></div></div>", "python"),
        ("<div class=highlight-default><div class=highlight><pre>x</pre></div></div>", ""),
        ("<div class=highlight-c><table><tr><td class=linenos>1<td><div><pre>x</pre></table></div>", "c"),
        ("<pre class='sourceCode haskell'>x</pre>", "haskell"),
        ("<pre class='rust item-decl'>x</pre>", "rust"),
        ("<pre class='brush: sql; gutter: false'>x</pre>", "sql"),
        ("<div class=mermaid>x</div>", "mermaid"),
        ("<pre data-lang='`&#10;# x'>x</pre>", ""),
    ],
)
def test_language(listing, language):
    assert fences(convert(listing)) == [(language, "x\n")]


def test_each_variant_in_one_pre_is_a_block():
    listing = (
        "<pre><input><code class=language-mjs>import a</code><code class=language-cjs>require</code></pre>"
    )
    assert fences(convert(listing)) == [("mjs", "import a\n"), ("cjs", "require\n")]


@pytest.mark.parametrize(
    "around", ["{}", "<ol><li>a<ul><li>{}</ul></ol>", "<div class=note><p>a</p>{}</div>"]
)
def test_fences_tabs_and_blank_lines_survive_nesting(around):
    code = "```js\n\tx\n\n```\n"
    assert fences(convert(around.format(f"<pre>{code}</pre>"))) == [("", code)]


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<p>Use <code>a`b</code>.", "Use `` a`b ``."),
        ("<p>Use <code>a</code><code>*b</code>.", "Use `a*b`."),
        ("<p>Use <code><a href=/f>f()</a></code>.", "Use [`f()`](https://docs.example/f)."),
        ("<p>Press <kbd>Ctrl</kbd>+<kbd>C</kbd>.", "Press `Ctrl`+`C`."),
    ],
)
def test_code_spans(html, markdown):
    assert convert(html) == markdown
