"""The manual's snippets run, and what it points to exists."""

import re
import runpy

import pytest
import virtual_display
from support import ROOT, python, quick_if

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def snippets(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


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
    assert all(f"docs/{page.name}" in PAGES[0].read_text() for page in PAGES[1:])


def test_the_reference_is_current_and_complete():
    script = runpy.run_path(str(ROOT / "scripts/reference"))
    page = script["page"]()
    assert page == script["PAGE"].read_text(), "Run `python scripts/reference`."
    assert script["MISSING"] not in page
