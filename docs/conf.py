"""How `make docs` turns these pages into a site, with Sphinx."""

import tomllib
from pathlib import Path

# It is kept here, and not in index.md, so that the pages stay plain Markdown.
NAVIGATION = {
    "Play": ["tutorial", "play", "rules"],
    "Build": ["environments", "engine", "devices", "agents", "bots", "libraries"],
    "Train and compare": ["training", "arena", "speed"],
    "Reference": ["reference/commands", "reference/api", "files"],
    "Project": ["architecture", "reference/changelog", "reference/contributing"],
}

project = "ninetynine"
_pyproject = Path(__file__).parents[1] / "pyproject.toml"
release = tomllib.loads(_pyproject.read_text(encoding="utf-8"))["project"]["version"]

extensions = ["myst_parser", "sphinx_copybutton"]
html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = html_copy_source = False
myst_heading_anchors = 4
smartquotes = False  # it would turn --flags into dashes


def add_navigation(app, name, source):
    if name == "index":
        for caption, pages in NAVIGATION.items():
            lines = ["```{toctree}", ":hidden:", f":caption: {caption}", "", *pages, "```"]
            source[0] += "\n" + "\n".join(lines) + "\n"


def setup(app):
    app.connect("source-read", add_navigation)
