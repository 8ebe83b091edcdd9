// A run's list of pairs, with its filters. Only a page of rows is ever built, and a pair's talks only when it opens.

const PAGE = 25;

function readPairs(run) {
  const pairs = new Map();
  let setting;
  for (const line of document.getElementById(`${run.id}-episodes`).textContent.split("\n")) {
    if (!line.trim()) continue;
    const episode = JSON.parse(line);
    setting = episode.setting ??= setting; // left out where it repeats the one before
    const key = `${episode.tested} ${episode.repeat} ${episode.scenario}`;
    if (!pairs.has(key)) pairs.set(key, []);
    pairs.get(key)[episode.world] = episode;
  }
  return [...pairs.values()];
}

function searchText(episode) {
  const { scenario, setting, turns, records, failures = [], violations = [], invalid = [], error } = episode;
  return (episode.searchText ??= [
    scenario,
    setting.context,
    ...Object.values(setting.cards),
    ...turns.map(([, text]) => text),
    ...Object.values(records),
    ...failures,
    ...violations.map(({ kind }) => spaced(kind)),
    ...invalid.map(({ reason }) => spaced(reason)),
    error,
  ]
    .join("\n")
    .toLowerCase());
}

// Each menu is named after the field of an episode that it filters by.
function episodeFilter(form) {
  const { search, ...menus } = Object.fromEntries(new FormData(form));
  const chosen = Object.entries(menus).filter(([, value]) => value);
  const phrase = search.trim().toLowerCase();
  return (episode) =>
    chosen.every(([field, value]) => episode[field] === value) && (!phrase || searchText(episode).includes(phrase));
}

function listTalks(run) {
  const [form, list, status, more] = ["form", ".pairs", "[role=status]", ".more"].map((s) => run.querySelector(s));
  const pairs = readPairs(run);
  const layout = {
    worlds: [...Array(+run.dataset.worlds).keys()],
    metrics: JSON.parse(run.dataset.metrics),
    repeated: pairs.some((pair) => pair.some((episode) => episode.repeat > 0)),
    records: pairs.some((pair) => pair.some((episode) => Object.keys(episode.records).length)),
  };
  let matching;

  function showMore() {
    const start = list.childElementCount;
    list.append(...matching.slice(start, start + PAGE).map((pair) => pairRow(pair, layout)));
    more.hidden = list.childElementCount === matching.length;
    status.textContent = `${matching.length} of ${pairs.length} ${layout.worlds.length > 1 ? "pairs" : "talks"} match`;
  }

  function filter() {
    const matches = episodeFilter(form);
    matching = pairs.filter((pair) => pair.some(matches));
    list.replaceChildren();
    showMore();
  }

  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", showMore);
  for (const button of run.querySelectorAll(".cause")) {
    button.addEventListener("click", () => {
      form.reset();
      form.elements.cause.value = button.value;
      filter();
      form.parentElement.scrollIntoView();
    });
  }
  filter();
}

const runs = [...document.querySelectorAll(".run")];
const unlisted = new Set(runs);

// A leaderboard shows the run that the address names, and reads its episodes only then.
function showRun() {
  const named = runs.find((run) => `#${run.id}` === location.hash);
  const shown = named ?? runs[0];
  for (const run of runs) run.hidden = run !== shown;
  for (const link of document.querySelectorAll(".leaderboard a")) link.ariaCurrent = link.hash === `#${shown.id}`;
  if (unlisted.delete(shown)) listTalks(shown);
  named?.scrollIntoView();
}

addEventListener("hashchange", showRun);
showRun();
