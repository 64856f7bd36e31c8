import json
from html import escape

import pytest

from crawler.models import Failure, FilesNeeded, Refusal, Response
from crawler.parse.page import extract
from crawler.reasons import Reason
from tests.support.specs import shell, spec, swagger_ui

SITE = "https://a.test"
SWAGGER, REDOC, SCALAR = "/Invoices/create", "tag/Invoices/operation/create", "tag/invoices/POST/invoices"
STARTED_BY_FILE = shell('<div id="swagger-ui"></div><script src="./swagger-initializer.js"></script>')
OLDER_SCALAR = escape(json.dumps({"spec": {"url": "/spec"}}))
DEMO = 'window.ui = SwaggerUIBundle({url: "https://petstore.swagger.io/v2/swagger.json",\n'


def read(html, served=None, path="/docs/"):
    """Read a page of a site that serves `served`, and a specification at /spec."""
    served, files = {"/spec": spec(), **(served or {})}, {}
    while True:
        try:
            return extract(html.encode(), SITE + path, files=files)
        except FilesNeeded as needed:
            for url in needed.addresses:
                body = served.get(url.removeprefix(SITE))
                files[url] = Response(url, 200, {}, body.encode()) if body else Failure(Reason.NOT_FOUND)


@pytest.mark.parametrize(
    ("html", "served", "anchor"),
    [
        (swagger_ui("// url: '/old',\nurl: '/spec'"), {}, SWAGGER),
        (swagger_ui(r'url: "\u002Fspec"'), {}, SWAGGER),
        (swagger_ui("url: window.location.origin + '/spec'"), {}, SWAGGER),
        (swagger_ui("url: `${root}/spec`").replace("const ui", "const root = '..'; const ui"), {}, SWAGGER),
        (swagger_ui("urls: [{url:'/spec', name: 'One'}]"), {}, SWAGGER),
        (swagger_ui(f"spec: {spec(servers=[{'url': '/v1'}])}"), {"/spec": None}, SWAGGER),
        (
            STARTED_BY_FILE,
            {
                "/docs/swagger-initializer.js": DEMO + '"configUrl" : "/config"})',
                "/config": '{"url": "/spec"}',
            },
            SWAGGER,
        ),
        (
            STARTED_BY_FILE,
            {"/docs/swagger-initializer.js": f'let o = {{"swaggerDoc": {spec()}}}; SwaggerUIBundle(o)'},
            SWAGGER,
        ),
        (
            shell('<div id="swagger-ui"></div><script id="swagger-settings">{"url": "/spec"}</script>'),
            {},
            SWAGGER,
        ),
        (shell('<noscript>Redoc requires Javascript.</noscript><redoc spec-url="/spec"></redoc>'), {}, REDOC),
        (shell('<div id="a"></div><script>Redoc.init("../spec", {}, a)</script>'), {}, REDOC),
        (
            shell(
                f'<div id="redoc"><h1>Drawn</h1></div>'
                f'<script>const __redoc_state = {{"spec":{{"data":{spec()}}}}};'
                "Redoc.hydrate(__redoc_state, container)</script>"
            ),
            {"/spec": None},
            REDOC,
        ),
        (shell('<script id="api-reference" data-url="/spec"></script>'), {}, SCALAR),
        (shell(f'<script id="api-reference" type="application/json">{spec()}</script>'), {}, SCALAR),
        (
            shell(f'<script id="api-reference" data-configuration="{OLDER_SCALAR}">'),
            {},
            SCALAR,
        ),
        (
            shell('<div id="app"></div><script>Scalar.createApiReference("#app", {url: "/spec"})</script>'),
            {},
            SCALAR,
        ),
    ],
    ids=range(16),
)
def test_a_viewers_page_is_its_specification(html, served, anchor):
    page = read(html, served)
    assert (page.url, page.title, page.defect) == (f"{SITE}/docs/", "Billing", None)
    assert page.markdown.startswith("# Billing\n")
    line, fragment = page.anchors[-1][:2]
    assert (page.markdown.split("\n")[line], fragment) == ("### POST /invoices", anchor)


def test_the_address_may_name_the_configuration():
    page = read(STARTED_BY_FILE, {"/config": '{"url": "/spec"}'}, "/docs/index.html?configUrl=/config")
    assert page.title == "Billing"


def test_the_demo_that_swagger_ui_ships_with_is_not_the_sites_own():
    assert read(STARTED_BY_FILE, {"/docs/swagger-initializer.js": DEMO + "})"}).defect is Reason.NEEDS_BROWSER


def test_every_specification_of_a_menu_is_read_or_named():
    menu = [{"url": "/spec", "name": "v1"}, {"url": "/next", "name": "v2"}, {"url": "/gone", "name": "v3"}]
    page = read(swagger_ui(f"urls: {json.dumps(menu)}"), {"/next": spec()})
    assert "# Billing (v1)" in page.markdown
    assert "# Billing (v2)" in page.markdown
    assert f"`{SITE}/gone` was not read" in page.markdown
    assert page.incomplete


def test_a_viewer_fails_as_its_only_specification_does():
    with pytest.raises(Refusal, match=f"{SITE}/gone") as caught:
        read(swagger_ui("url: '/gone'"))
    assert caught.value.failure.reason is Reason.UNREADABLE


def test_a_page_keeps_its_own_text_around_a_viewer():
    prose = "Every request needs a key, which your account's settings show. " * 5
    page = read(shell(f'<main><h1>Our API</h1><p>{prose}</p><redoc spec-url="/spec"></redoc></main>'))
    assert page.title == "Our API"
    assert prose.strip() in page.markdown
    assert "### POST /invoices" in page.markdown


def test_a_page_about_a_viewer_is_an_ordinary_page():
    sample = escape('<redoc spec-url="/spec"></redoc> SwaggerUIBundle({url: "/spec"})')
    assert "POST" not in read(shell(f"<h1>Set up swagger-ui</h1><pre>{sample}</pre>")).markdown
