"""The project's Markdown pages, parsed, and a way to run their shell code."""

import os
import re
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt

from support.server import environment

CHECKOUT = Path(__file__).parents[2]
PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")])


def _tokens(page):
    return MarkdownIt().enable("table").parse((CHECKOUT / page).read_text())


def snippets(page):
    """The language and the text of each block of code. One of `text` shows output."""
    fences = [token for token in _tokens(page) if token.type == "fence"]
    return [(fence.info, fence.content) for fence in fences if fence.info != "text"]


def run_bash(code, folder=None, variables=None):
    """With this environment's programs first on the path. Any command that fails, fails it."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    ran = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", code],
        cwd=folder,
        env=environment() | {"PATH": path, "no_proxy": "*"} | (variables or {}),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran


def links(page):
    inline = [child for token in _tokens(page) for child in token.children or ()]
    return [child.attrs[key] for child in inline for key in ("href", "src") if key in child.attrs]


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = _tokens(page)
    titles = [tokens[i + 1].content for i, each in enumerate(tokens) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
