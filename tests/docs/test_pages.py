"""The manual holds together, and says what the code says."""

import inspect
import re
import runpy
from urllib.parse import urlsplit

import pytest

import algorank
from support.manual import CHECKOUT, PAGES, anchors, links

REFERENCE = CHECKOUT / "docs/reference/python.md"


def local_links(page):
    """Each one's file and anchor."""
    parts = [urlsplit(link) for link in links(page)]
    return [
        ((page.parent / part.path).resolve() if part.path else page, part.fragment)
        for part in parts
        if not part.scheme
    ]


def test_every_link_leads_somewhere_and_every_page_is_linked():
    headings = {page: anchors(page) for page in PAGES}
    targets = {page: local_links(page) for page in PAGES}
    broken = [
        f"{page.relative_to(CHECKOUT)}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in targets[page]
        if not file.exists() or (anchor and anchor not in headings[file])
    ]
    assert broken == []
    indexes = [page for page in PAGES if page.name == "README.md"]
    assert set(PAGES) - {file for index in indexes for file, _ in targets[index]} <= set(indexes)


def test_the_pages_that_the_code_names_exist():
    sources = [*CHECKOUT.glob("app/**/*.py"), *CHECKOUT.glob("benchmarks/*.py")]
    named = {name for file in sources for name in re.findall(r"docs/\S+\.md", file.read_text())}
    assert named
    assert [name for name in named if not (CHECKOUT / name).exists()] == []


def test_the_python_reference_is_that_of_the_docstrings():
    page = runpy.run_path(str(CHECKOUT / "docs/python_reference.py"))["page"]()
    assert page == REFERENCE.read_text(), "run `make docs`"
    assert [name for name in algorank.__all__ if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    "name", ["Advisor", "Client", "AlgorankClassifier", "AlgorankSearchCV", "AlgorankSampler"]
)
def test_a_class_explains_each_of_its_parameters(name):
    cls = getattr(algorank, name)
    entries = re.findall(r"^\**(\w[\w, ]*) : ", inspect.getdoc(cls), re.MULTILINE)
    assert set(inspect.signature(cls).parameters) <= set(", ".join(entries).split(", "))
