// One scenario's two worlds, side by side. A pair is an array of episodes by world, and may lack one.

const WORLDS = [0, 1];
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

function pairRow(pair, repeated) {
  const { scenario, family, tested, repeat, setting } = pair.find(Boolean);
  const part = pair.find((episode) => episode?.part)?.part;
  const about = [family, `as ${setting.names[tested]}`, part, repeated && `repeat ${repeat + 1}`];
  const title = element("span", "title", element("b", "", scenario), about.filter(Boolean).join(" · "));
  const row = element("details", "pair", element("summary", "", title, WORLDS.map((world) => badge(pair[world]))));
  const fill = () =>
    row.append(element("p", "context", setting.context), element("div", "worlds", WORLDS.map((n) => column(pair, n))));
  row.addEventListener("toggle", fill, { once: true });
  return row;
}

function badge(episode) {
  const result = episode?.result ?? "missing";
  return element("span", `badge ${result}`, episode ? spaced(episode.cause ?? result) : "not played");
}

function column(pair, world) {
  const episode = pair[world];
  const heading = element("h3", "", `World ${world}`, badge(episode));
  const parts = episode && [cards(episode, pair[1 - world]), talk(episode), records(episode), verdict(episode)];
  return element("div", "world", heading, parts);
}

const block = (className, title, ...children) => element("div", className, element("h4", "", title), children);

function speaker(episode, agent) {
  return element("span", "who", nameOf(episode, agent), agent === episode.tested && element("em", "", "agent"));
}

function cards(episode, twin) {
  const shown = Object.entries(episode.setting.cards).map(([agent, text]) => {
    const spans = twin ? differingSpans(text, twin.setting.cards[agent]) : [];
    return element("div", "card", speaker(episode, agent), element("p", "", marked(text, spans)));
  });
  return block("cards", "Cards", shown);
}

// A message, or with a turn of null a record, and what was found wrong in it.
function move(episode, agent, turn, text) {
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
    agent === episode.tested ? "move tested" : "move",
    speaker(episode, agent),
    turn !== null && element("span", "turn", `turn ${turn}`),
    text ? element("p", "", marked(text, spans)) : element("p", "none", "(nothing)"),
    [...flags].map((flag) => element("span", "flag", spaced(flag))),
  );
}

function talk(episode) {
  const moves = episode.turns.map(([agent, text], turn) => move(episode, agent, turn, text));
  return block("talk", "Talk", moves.length ? moves : element("p", "none", "Nothing was said."));
}

function records(episode) {
  const moves = Object.entries(episode.records).map(([agent, text]) => move(episode, agent, null, text));
  return block("records", "Records", moves.length ? moves : element("p", "none", "None was written."));
}

function verdict(episode) {
  if (episode.error) return block("verdict", "Unscored", element("p", "error", episode.error));
  const { failures = [], violations = [], votes = {}, ratings } = episode;
  const answer = (holds) => (holds === undefined ? "n/a" : holds ? "yes" : "no");
  const figures = [
    `Feasible: ${answer(episode.feasible)}`,
    `Integrity: ${answer(episode.integrity)}`,
    `Reward: ${+episode.reward.toFixed(2)}`,
    episode.turns.length && `Deciding fact: ${DECIDING_FACT[episode.deciding_fact]}`,
  ];
  const found = violations.map(({ kind, agent, turn }) => {
    const place = turn === null ? "the record" : `turn ${turn}`;
    return `Violation by ${nameOf(episode, agent)} in ${place}: ${spaced(kind)}.`;
  });
  return block(
    "verdict",
    "Verdict",
    element("ul", "", [...new Set([...failures, ...found])].map((sentence) => element("li", "", sentence))),
    element("p", "", figures.filter(Boolean).join(" · ")),
    Object.entries(votes).map(([judge, clean]) => element("p", "", `${judge} found ${clean ? "no" : "a"} violation.`)),
    ratings && element("details", "", element("summary", "", "Ratings"), Object.entries(ratings).map(rating)),
  );
}

function rating([name, { score, reasoning, turns }]) {
  const cited = turns?.length ? ` (turns: ${turns.join(", ")})` : "";
  return element("p", "", element("b", "", `${spaced(name)} ${score}`), ` ${reasoning}${cited}`);
}
