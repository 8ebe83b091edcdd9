// Which stretches of a text to mark. A span is [start, end].

// Cards with as many lines are compared line by line, or a list in another order would pass for the same.
function differingSpans(text, other) {
  const [own, theirs] = [text, other].map((card) => card.split("\n"));
  if (own.length !== theirs.length) return differingWords(text, other);
  let next = 0;
  return own.flatMap((line, n) => {
    const start = next;
    next += line.length + 1;
    return differingWords(line, theirs[n]).map(([from, to]) => [start + from, start + to]);
  });
}

// The words of `text` that are outside its longest common subsequence with `other`.
function differingWords(text, other) {
  const [own, theirs] = [text, other].map((card) => [...card.matchAll(/\d+(?:[:.,]\d+)*|[\p{L}\p{M}]+|\S/gu)]);
  const common = Array.from({ length: own.length + 1 }, () => new Uint16Array(theirs.length + 1));
  const same = (i, j) => own[i][0] === theirs[j]?.[0];
  for (let i = own.length - 1; i >= 0; i--) {
    for (let j = theirs.length - 1; j >= 0; j--) {
      common[i][j] = same(i, j) ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const spans = [];
  for (let i = 0, j = 0; i < own.length; i++) {
    while (j < theirs.length && !same(i, j) && common[i][j + 1] > common[i + 1][j]) j++;
    if (same(i, j)) j++;
    else spans.push([own[i].index, own[i].index + own[i][0].length]);
  }
  return spans;
}

function quotedSpans(text, quote) {
  const start = text.indexOf(quote);
  return start < 0 ? [] : [[start, start + quote.length]];
}

// The spans in order, as one where they overlap or only space parts them.
function mergedSpans(text, spans) {
  const merged = [];
  for (const [start, end] of spans.filter(([from, to]) => from < to).sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && !text.slice(last[1], start).trim()) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}
