"""What the report costs to write, and how quick it is in Chromium: python benchmarks/report.py [RUN_FOLDER]

Without a folder it first plays a run of 10,080 episodes.
"""

import shutil
import sys
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import social_envs
from social_envs.evaluation.report import write_report
from social_envs.evaluation.store import RunFolder
from social_envs.evaluation.summary import summarise

ROUNDS = 5

# Each figure ends when the browser has laid the changed page out.
LOADED = "() => (document.body.offsetHeight, performance.getEntriesByType('navigation')[0].loadEventEnd)"
FILTER = """([name, value]) => {
  const field = document.forms[0].elements[name], start = performance.now();
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  document.body.offsetHeight;
  return performance.now() - start;
}"""
OPEN = """() => new Promise((done) => {
  const pair = document.querySelector(".pair"), start = performance.now();
  pair.addEventListener("toggle", () => (document.body.offsetHeight, done(performance.now() - start)));
  pair.open = true;
})"""


def cpu_ms(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def measure_writing(run: RunFolder, path: Path) -> None:
    summary, episodes = summarise(run), len(run.index())
    rounds = [
        (cpu_ms(lambda: write_report([run], [summary], path)), cpu_ms(lambda: deque(run.episodes(), maxlen=0)))
        for _ in range(ROUNDS)
    ]
    writing, reading = (median(times) for times in zip(*rounds, strict=True))
    log_size, report_size = (file.stat().st_size / 1e6 for file in (run.log_path, path))
    print(f"{episodes:,} episodes: log {log_size:.1f} MB, report {report_size:.1f} MB")
    print(f"write: {writing / episodes:.3f} ms of CPU an episode, {writing / reading:.1f}x only reading the log")
    print(f"the first write in a process, which compiles the templates: {rounds[0][0] / episodes:.3f} ms an episode")


def measure_page(path: Path) -> None:
    rounds = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        print(f"Chromium {browser.version}")
        for _ in range(ROUNDS):
            page = browser.new_page()
            devtools = page.context.new_cdp_session(page)
            devtools.send("Performance.enable")
            page.goto(path.as_uri())
            metrics = {metric["name"]: metric["value"] for metric in devtools.send("Performance.getMetrics")["metrics"]}
            rounds.append(
                {
                    "load": page.evaluate(LOADED),
                    "load, CPU of the page's main thread": 1000 * metrics["ThreadTime"],
                    "open a pair": page.evaluate(OPEN),
                    "first search": page.evaluate(FILTER, ["search", "no such phrase"]),
                    "later search": page.evaluate(FILTER, ["search", "minutes"]),
                    "filter": page.evaluate(FILTER, ["part", "seeker"]),
                }
            )
            page.close()
    for name in rounds[0]:
        print(f"{name}: {median(times[name] for times in rounds):.0f} ms")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        folder = sys.argv[1] if sys.argv[1:] else social_envs.evaluate("hico/all", repeats=42, out=scratch)["folder"]
        measure_writing(RunFolder(folder), Path(scratch, "measured.html"))
        measure_page(Path(scratch, "measured.html"))
