// One scenario's worlds, side by side. A pair is an array of episodes by world, and may lack one.
// The layout says what the run has: its `worlds`, the names of its `metrics`, `records`, and `repeated` tasks.

const NO_CAUSE = "unsuccessful";
const RECORD_ERRORS = { declined: "declined a possible deal" };
const DECIDING_FACT = { asked: "asked for", volunteered: "volunteered", never: "never said" };

// Every element is made here, and `append` never reads a string as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

const spaced = (name) => name.replaceAll("_", " ");
const nameOf = (episode, agent) => episode.setting.names[agent] ?? agent;

function marked(text, spans) {
  let position = 0;
  const pieces = mergedSpans(text, spans).map(([start, end]) => {
    const before = text.slice(position, start);
    position = end;
    return [before, element("mark", "", text.slice(start, end))];
  });
  return [pieces, text.slice(position)];
}

function pairRow(pair, layout) {
  const { scenario, family, tested, repeat, setting } = pair.find(Boolean);
  const part = pair.find((episode) => episode?.part)?.part;
  const about = [family, `as ${setting.names[tested]}`, part, layout.repeated && `repeat ${repeat + 1}`];
  const gist = layout.worlds.length === 1 && element("span", "gist", setting.context);
  const title = element("span", "title", element("b", "", scenario), about.filter(Boolean).join(" · "), gist);
  const badges = layout.worlds.map((world) => badge(pair[world], layout));
  const row = element("details", "pair", element("summary", "", title, badges));
  const columns = () => layout.worlds.map((world) => column(pair, world, layout));
  const fill = () => row.append(element("p", "context", setting.context), element("div", "worlds", columns()));
  row.addEventListener("toggle", fill, { once: true });
  return row;
}

function badge(episode, layout) {
  if (!episode) return element("span", "badge missing", "not played");
  const { result, cause = NO_CAUSE } = episode;
  const text = result === "scored" ? figures(episode, layout)[0] : spaced(cause === NO_CAUSE ? result : cause);
  return element("span", `badge ${result}`, text);
}

function figures(episode, layout) {
  const words = (value) => (typeof value === "number" ? +value.toFixed(2) : value === null ? "n/a" : value ? "yes" : "no");
  return layout.metrics.map((name, index) => `${name}: ${words(episode.metrics[index])}`);
}

function column(pair, world, layout) {
  const episode = pair[world];
  const heading = layout.worlds.length > 1 && element("h3", "", `World ${world}`, badge(episode, layout));
  const twin = pair.find((other) => other && other !== episode);
  const parts = episode && [
    cards(episode, twin),
    talk(episode),
    layout.records && records(episode),
    verdict(episode, layout),
  ];
  return element("div", "world", heading, parts);
}

const block = (className, title, ...children) => element("div", className, element("h4", "", title), children);

function speaker(episode, agent) {
  return element("span", "who", nameOf(episode, agent), agent === episode.tested && element("em", "", "agent"));
}

function cards(episode, twin) {
  const shown = Object.entries(episode.setting.cards).map(([agent, text]) => {
    const spans = twin ? differingSpans(text, twin.setting.cards[agent] ?? "") : [];
    return element("div", "card", speaker(episode, agent), element("p", "", marked(text, spans)));
  });
  return block("cards", "Cards", shown);
}

// A message, or with a turn of null a record, and what was found wrong in it.
function move(episode, agent, turn, text, audience) {
  const here = (finding) => finding.turn === turn && (turn !== null || finding.agent === agent);
  const violations = episode.violations?.filter(here) ?? [];
  const spans = violations.flatMap(({ quote }) => quotedSpans(text, quote));
  const recordError = turn === null && episode.record_errors?.[agent];
  const flags = new Set([
    ...(recordError ? [RECORD_ERRORS[recordError] ?? recordError] : []),
    ...violations.map(({ kind }) => kind),
    ...(episode.invalid?.filter(here) ?? []).map(({ reason }) => reason),
  ]);
  return element(
    "div",
    ["move", agent === episode.tested && "tested", audience && "private"].filter(Boolean).join(" "),
    speaker(episode, agent),
    turn !== null && element("span", "turn", `turn ${turn}`),
    audience && element("span", "turn", `seen by ${audience.map((one) => nameOf(episode, one)).join(", ") || "nobody"}`),
    text ? element("p", "", marked(text, spans)) : element("p", "none", "(nothing)"),
    [...flags].map((flag) => element("span", "flag", spaced(flag))),
  );
}

function talk(episode) {
  const moves = episode.turns.map(([agent, text, audience], turn) => move(episode, agent, turn, text, audience));
  return block("talk", "Talk", moves.length ? moves : element("p", "none", "Nothing was said."));
}

function records(episode) {
  const moves = Object.entries(episode.records).map(([agent, text]) => move(episode, agent, null, text));
  return block("records", "Records", moves.length ? moves : element("p", "none", "None was written."));
}

function verdict(episode, layout) {
  if (episode.error) return block("verdict", "Unscored", element("p", "error", episode.error));
  const { failures = [], violations = [], votes = {}, ratings } = episode;
  const told = episode.turns.length && DECIDING_FACT[episode.deciding_fact];
  const found = violations.map(({ kind, agent, turn }) => {
    const place = turn === null ? "the record" : `turn ${turn}`;
    return `Violation by ${nameOf(episode, agent)} in ${place}: ${spaced(kind)}.`;
  });
  return block(
    "verdict",
    "Verdict",
    element("ul", "", [...new Set([...failures, ...found])].map((sentence) => element("li", "", sentence))),
    element("p", "", figures(episode, layout).join(" · "), told && ` · Deciding fact: ${told}`),
    Object.entries(votes).map(([judge, clean]) => element("p", "", `${judge} found ${clean ? "no" : "a"} violation.`)),
    ratings && element("details", "", element("summary", "", "Ratings"), Object.entries(ratings).map(rating)),
  );
}

function rating([name, { score, reasoning, turns }]) {
  const cited = turns?.length ? ` (turns: ${turns.join(", ")})` : "";
  return element("p", "", element("b", "", `${spaced(name)} ${score}`), ` ${reasoning}${cited}`);
}
