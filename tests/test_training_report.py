"""The report of a training folder."""

import json
import shutil

import pytest
from run_helpers import cli, words
from training_helpers import by_length, rows, train

import social_envs
from social_envs import UsageError

MARKUP = "</td></table><img src=x onerror=\"document.title='run'\"> <!--<script> {{ 7 * 7 }} &amp; Zoë 你好 🙂"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train("pacpo", folder, partner=lambda observation: MARKUP, credit=by_length, dev_every=4, dev_limit=1)
    return folder


def test_the_command_writes_it_again_where_the_system_encoding_is_ascii(trained, tmp_path):
    status, printed = cli("report", trained, "--out", tmp_path / "again.html", LC_ALL="C", PYTHONUTF8="0")
    assert status == 0, printed
    assert words(tmp_path / "again.html") == words(trained / "report.html")
    assert all(text in words(tmp_path / "again.html") for text in ("8 of 8 dialogues", "Dev success", "Zoë 你好"))


def test_it_says_when_there_are_no_dev_figures_and_names_what_it_cannot_read(tmp_path):
    train("sft", tmp_path, dialogues=4, max_turns=20)
    page = words(social_envs.report(tmp_path))
    assert "Nothing was measured on the dev split" in page and "imitating scripted" in page
    assert "Success in training" not in page  # which would be the teacher's
    (tmp_path / "metrics.jsonl").write_text("{\n")
    with pytest.raises(UsageError, match=r"metrics\.jsonl is damaged"):
        social_envs.report(tmp_path)
    for info, message in ({"format": 2}, "later version"), ({"settings": {"method": "trl"}}, "keeps its own logs"):
        (tmp_path / "metrics.jsonl").unlink(missing_ok=True)
        usual = {"format": 1, "settings": {}, "inputs": {}, "result": None}
        (tmp_path / "training.json").write_text(json.dumps(usual | info))
        with pytest.raises(UsageError, match=message):
            social_envs.report(tmp_path)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_in_a_browser_markup_stays_text_beside_each_turns_probe_gate_and_credit(trained):
    talk, problems = rows(trained, "last_batch.jsonl")[0], []
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
        page.goto((trained / "report.html").as_uri())
        first, output = page.locator(".credited").first, talk["outputs"][0]
        assert first.locator("tr:not(.own) .said").all_inner_texts() == [MARKUP]
        _, probe, _, gate, _, credit = first.locator(".own").first.locator("td").all_inner_texts()
        assert (probe, gate == "open", credit) == (output["probe"], output["gate"], f"{output['credit']:+.2f}")
        assert page.locator("polyline").count() > 3 and not page.locator("img, script").count()
        page.set_viewport_size({"width": 375, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert not problems


@pytest.mark.parametrize(
    ("file", "content"),
    [("metrics.jsonl", "3\n"), ("last_batch.jsonl", "{}\n"), ("training.json", "[" * 5000), ("training.json", "{}")],
    ids=range(4),
)
def test_a_damaged_training_folder_is_named_as_such(trained, tmp_path, file, content):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    (tmp_path / file).write_text(content)
    with pytest.raises(UsageError, match=f"{file}.* is damaged"):
        social_envs.report(tmp_path)
