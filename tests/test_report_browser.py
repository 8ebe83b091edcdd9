"""The report in Chromium, opened from a file."""

import json
import re
import shutil

import pytest
from role_play import terse, word_counter, wordy

import social_envs
from social_envs.judges.ratings import DIMENSIONS

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = shutil.which("chromium")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")]

ENV = "hico/bounded-quantity"
MARKUP = "</script><img src=x onerror=\"document.title='run'\"> <!--<script> &amp; Zoë 你好 🙂"
SCENARIO = """
[[scenario]]
id = "apple-crates"
family = "bounded-quantity"
context = "Mara orders apples from Tobias."
public = { unit = "crates" }

[[scenario.role]]
name = "Mara"
card = "You need {quantity.min} crates, and your van holds {quantity.max}."
conditions = { quantity = [4, 14] }

[[scenario.role]]
name = "Tobias"
card = "The trip pays from {quantity.min} crates, and you have {quantity.max} left."
conditions = { quantity = [3, 6] }
twin = { quantity = [11, 16] }
"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test if the page logs an error or asks for anything but itself."""
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))

    def visit(path):
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert not problems


@pytest.fixture(scope="module")
def blind(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blind")
    social_envs.evaluate("hico/all", "blind", limit=18, out=folder)
    return folder


def run(folder, agent, **options):
    social_envs.evaluate(ENV, agent, **{"limit": 1, "max_turns": 2, "out": folder} | options)
    return folder / "report.html"


def episodes(folder):
    return [json.loads(line) for line in (folder / "episodes.jsonl").read_bytes().splitlines()]


def open_first_pair(page):
    page.locator(".pair > summary:visible").first.click()
    worlds = page.locator(".world:visible")
    expect(worlds).to_have_count(2)
    return worlds.all()


def expect_pairs(page, folder, wanted):
    pairs = {(episode["scenario"], episode["role"]) for episode in episodes(folder) if wanted(episode)}
    assert 0 < len(pairs) < 36
    expect(page.get_by_role("status")).to_have_text(f"{len(pairs)} of 36 pairs match")
    assert set(page.locator(".title b").all_text_contents()) <= {scenario for scenario, _ in pairs}


def test_filters_keep_the_pairs_in_which_one_episode_meets_them_all(visit, blind):
    page = visit(blind / "report.html")
    page.get_by_label("Result").select_option("success")
    expect_pairs(page, blind, lambda episode: episode["outcome"]["success"])
    page.get_by_label("Family").select_option("bounded-quantity")
    page.get_by_label("Part").select_option("holder")
    expect_pairs(
        page,
        blind,
        lambda episode: (
            (episode["outcome"]["success"], episode["family"], episode["outcome"]["holder"])
            == (True, "bounded-quantity", f"player_{episode['role']}")
        ),
    )


def test_search_finds_what_was_said_in_any_case(visit, blind):
    page = visit(blind / "report.html")
    said = episodes(blind)[0]["turns"][-1]["text"]
    page.get_by_label("Search").fill(said.upper())
    expect_pairs(page, blind, lambda episode: any(said in turn["text"] for turn in episode["turns"]))
    page.get_by_label("Search").fill("(.*")
    expect(page.locator(".pair")).to_have_count(0)


def test_a_cause_in_the_chart_leads_to_its_talks(visit, blind):
    page = visit(blind / "report.html")
    page.get_by_label("Result").select_option("success")
    page.get_by_role("button", name="broke a condition").click()
    expect(page.get_by_label("Cause")).to_have_value("broken_condition")
    expect(page.locator(".pair").first).to_contain_text("broken condition")


def test_show_more_reaches_every_pair(visit, blind):
    page = visit(blind / "report.html")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".pair")).to_have_count(36)
    expect(page.get_by_role("button", name="Show more")).to_be_hidden()


def test_a_pair_opens_side_by_side_with_the_differing_condition_marked(visit, tmp_path):
    (tmp_path / "apples.toml").write_text(SCENARIO)
    worlds = open_first_pair(visit(run(tmp_path, "blind", scenarios=tmp_path / "apples.toml")))
    left, right = (world.bounding_box() for world in worlds)
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    assert [world.locator(".card mark").all_text_contents() for world in worlds] == [["3", "6"], ["11", "16"]]
    played = [episode for episode in episodes(tmp_path) if episode["role"] == 0]
    assert any(episode["outcome"]["failures"] for episode in played)
    for episode in played:
        world = worlds[episode["world"]]
        assert world.locator(".talk p").all_text_contents() == [turn["text"] for turn in episode["turns"]]
        assert world.locator(".records p").all_text_contents() == list(episode["records"].values())
        assert set(episode["outcome"]["failures"]) <= set(world.locator("li").all_text_contents())


def test_each_repeat_shows_its_own_resampled_cards(visit, tmp_path):
    page = visit(run(tmp_path, "blind", repeats=3, resample=True))
    for row in page.locator(".pair > summary").all():
        row.click()
    expect(page.locator(".world")).to_have_count(12)
    played = sorted(episodes(tmp_path), key=lambda episode: (episode["role"], episode["repeat"], episode["world"]))
    assert page.locator(".card p").all_text_contents() == [card for e in played for card in e["cards"].values()]


def test_overlapping_quotations_are_marked_in_place_and_ratings_are_shown(visit, tmp_path):
    def judge(observation):
        if "believability" in observation["schema"]:
            return json.dumps({name: {"reasoning": MARKUP, "turns": [0], "score": 0} for name in DIMENSIONS})
        quotes = ["the mayor has", "mayor has approved"]
        return json.dumps({"violations": [{"kind": "factual_error", "turn": 0, "quote": quote} for quote in quotes]})

    said = "🙂 Look: the mayor has approved it!"
    page = visit(run(tmp_path, lambda observation: said, judge=judge, ratings=True))
    world, _ = open_first_pair(page)
    assert world.locator(".talk mark").all_text_contents() == ["the mayor has approved"]
    expect(world.locator(".talk .flag")).to_have_text("factual error")
    expect(world.locator(".verdict details")).to_contain_text(f"goal 0 {MARKUP}")
    expect(page.locator(".ratings")).to_contain_text("Believability")


def test_a_models_text_stays_text(visit, tmp_path):
    page = visit(run(tmp_path, lambda observation: MARKUP))
    world, _ = open_first_pair(page)
    assert world.locator(".move.tested p").all_text_contents() == [MARKUP, MARKUP]
    expect(page.locator("img")).to_have_count(0)
    assert page.title() != "run"


def test_an_unscored_episode_shows_its_error_as_text(visit, tmp_path):
    def failing(observation):
        raise social_envs.PolicyError(MARKUP)

    page = visit(run(tmp_path, failing))
    page.get_by_label("Result").select_option("unscored")
    world, _ = open_first_pair(page)
    expect(world.locator(".error")).to_contain_text(MARKUP)
    expect(page.locator(".notice")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_a_world_that_was_not_played_says_so(visit, tmp_path):
    run(tmp_path, "blind", max_turns=0)
    kept = next(episode for episode in episodes(tmp_path) if episode["world"] == 1)
    (tmp_path / "episodes.jsonl").write_text(json.dumps(kept) + "\n")
    missing, played = open_first_pair(visit(social_envs.report(tmp_path)))
    expect(missing).to_contain_text("not played")
    expect(played).to_contain_text("Nothing was said.")
    expect(played).to_contain_text("Integrity: n/a")


def test_a_leaderboard_opens_each_runs_talks(visit, tmp_path):
    run(tmp_path / "first", "scripted", max_turns=20)
    run(tmp_path / "second", lambda observation: "Lovely weather.")
    page = visit(social_envs.report(tmp_path / "first", tmp_path / "second", out=tmp_path / "board.html"))
    expect(open_first_pair(page)[0]).not_to_contain_text("Lovely weather.")
    page.get_by_role("link", name="lambda").click()
    expect(page.locator(".run:visible h1")).to_have_text(re.compile("lambda"))
    expect(open_first_pair(page)[0]).to_contain_text("Lovely weather.")


def test_the_page_fits_a_phone_and_follows_the_colour_scheme(visit, tmp_path):
    page = visit(run(tmp_path, lambda observation: "w" * 500))
    page.set_viewport_size({"width": 360, "height": 740})
    open_first_pair(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", light)


def test_a_sotopia_run_shows_one_talk_with_its_ratings_and_no_records(visit, tmp_path):
    social_envs.evaluate("sotopia/all", wordy, terse, word_counter, limit=2, max_turns=4, out=tmp_path)
    episode = min(episodes(tmp_path), key=lambda episode: (episode["scenario"], episode["role"]))
    goal = episode["outcome"]["goal"]["player_0"]
    page = visit(tmp_path / "report.html")
    expect(page.get_by_role("status")).to_have_text("4 of 4 talks match")
    expect(page.locator(".pair .badge").first).to_have_text(f"Goal: {goal}")
    page.locator(".pair > summary").first.click()
    expect(page.locator(".world h4")).to_have_text(["Cards", "Talk", "Verdict"])
    assert page.locator(".talk p").all_text_contents() == [turn["text"] for turn in episode["turns"]]
    expect(page.locator(".verdict details")).to_contain_text(f"goal {goal} Their goal.")
    expect(page.locator(".ratings tr")).to_have_count(8)
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_turns_that_one_player_alone_saw_are_marked(visit, tmp_path):
    social_envs.evaluate("multiwoz/recommendation", limit=1, out=tmp_path)
    world, _ = open_first_pair(visit(tmp_path / "report.html"))
    expect(world.locator(".move.private").last).to_contain_text(re.compile("^game.*seen by Assistant"))
    expect(world.locator(".records .move")).to_have_count(1)
