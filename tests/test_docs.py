"""The manual's snippets run, and what it points to exists."""

import functools
import re
import runpy

import pytest
import virtual_display
from support import ROOT, python, quick_if

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
TROUBLESHOOTING = ROOT / "docs/troubleshooting.md"


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@functools.cache
def source():
    """The code that users run, with messages that span several literals or lines joined."""
    files = [ROOT / "setup.py", *(path for path in ROOT.glob("scripts/*") if path.is_file())]
    for folder in ("mjsim", "build_support"):
        for ending in ("py", "pyx", "cc"):
            files += (ROOT / folder).rglob(f"*.{ending}")
    text = "\n".join(file.read_text() for file in files)
    return re.sub(r"""["']\s*\\?\n\s*f?["']""", "", text)


def first_column(title):
    """What the troubleshooting page quotes in the first column of the tables with this title."""
    tables = re.findall(rf"^\| {title} \|.*\n((?:\|.*\n)+)", TROUBLESHOOTING.read_text(), re.M)
    cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    quoted = re.findall("`(.+?)`", "".join(cells))
    assert quoted
    return quoted


@pytest.mark.parametrize(
    "page",
    quick_if(lambda page: page.name != "training.md", filter(snippets, PAGES)),
    ids=lambda page: page.name,
)
def test_the_snippets_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    virtual_display.use(monkeypatch)
    script = tmp_path / "snippets.py"
    script.write_text("\n".join(snippets(page)))
    python(script, cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_files_exist(page):
    text = page.read_text()
    for path, heading in re.findall(r"\]\(([^:)#]*)(?:#([^)]*))?\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
    for path in re.findall(r"(?<![\w/])(?:benchmarks|examples|scripts|tests)/[\w/.-]*\w", text):
        assert (ROOT / path).exists(), path


def test_the_readme_lists_every_page():
    assert all(f"({page.relative_to(ROOT)})" in PAGES[0].read_text() for page in PAGES[1:])


def test_the_quoted_messages_are_in_the_source():
    parts = [part.strip() for message in first_column("Message") for part in message.split("…")]
    assert [part for part in parts if part not in source()] == []


def test_the_table_of_environment_variables_matches_the_source():
    listed = set(first_column("Variable"))
    assert {name for name in listed if not re.search(rf"\b{name}\b", source())} == set()
    used = re.findall(r"""(?:["']|\$\{?)(MJSIM_\w+)""", source())
    mentioned = re.findall(r"MJSIM_\w+", "".join(page.read_text() for page in PAGES))
    assert {*used, *mentioned} - listed == set()


def test_the_line_for_ray_is_the_one_that_is_tested():
    line = re.search(r"runtime_env=.*?^ *}", (ROOT / "docs/accelerate.md").read_text(), re.M | re.S)
    assert line[0] in (ROOT / "tests/training/test_ray_acceleration.py").read_text()


def test_the_reference_is_current_and_complete():
    script = runpy.run_path(str(ROOT / "scripts/reference"))
    page = script["page"]()
    assert page == script["PAGE"].read_text(), "Run `python scripts/reference`."
    assert script["MISSING"] not in page
