"""The manual's own examples run, and its links lead somewhere."""

import re

import pytest
from manual import ROOT, blocks, run, unregistering

import social_envs

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with unregistering():
        run(page)


def test_the_example_scenario_is_valid(tmp_path):
    (example,) = blocks(ROOT / "docs" / "scenarios.md", "toml")
    (tmp_path / "mine.toml").write_text(example, encoding="utf-8")
    assert [scenario.id for scenario in social_envs.validate(tmp_path)] == ["apple-crates"]


@every_page
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
