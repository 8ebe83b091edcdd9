"""The report of a large run in Chromium, beside that of a usual one."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

import social_envs
from timing.bench import Bench
from timing.clock import Figures
from timing.comparison import Row, best

# Each figure ends when the browser has laid the changed page out.
_LOADED = "() => (document.body.offsetHeight, performance.getEntriesByType('navigation')[0].loadEventEnd)"
_FILTER = """([name, value]) => {
  const field = document.forms[0].elements[name], start = performance.now();
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  document.body.offsetHeight;
  return performance.now() - start;
}"""
_OPEN = """() => new Promise((done) => {
  const pair = document.querySelector(".pair"), start = performance.now();
  pair.addEventListener("toggle", () => (document.body.offsetHeight, done(performance.now() - start)));
  pair.open = true;
})"""


def rows(bench: Bench) -> Iterator[Row]:
    limit, repeats = bench.size((60, 42), (1, 2))
    large, usual = (social_envs.evaluate("hico/all", limit=limit, repeats=n, out=bench.folder()) for n in (repeats, 1))
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        pages = {"large": partial(_use, browser, large["folder"]), "usual": partial(_use, browser, usual["folder"])}
        seconds = best(bench, pages)
    for action, ours in seconds["large"].items():
        job = f"The report of {large['tasks']:,} episodes in Chromium: {action}"
        yield Row(job, ours, f"that of {usual['tasks']}", seconds["usual"][action])


def _use(browser: Browser, run: str) -> Figures:
    with browser.new_page() as page:
        page.goto(Path(run, "report.html").as_uri())
        milliseconds = {
            "load": page.evaluate(_LOADED),
            "open a pair": page.evaluate(_OPEN),
            "first search": page.evaluate(_FILTER, ["search", "no such phrase"]),
            "later search": page.evaluate(_FILTER, ["search", "minutes"]),
            "filter": page.evaluate(_FILTER, ["part", "seeker"]),
        }
    return {action: value / 1000 for action, value in milliseconds.items()}
