// Two versions of a record side by side, with the words that differ marked.

import { h } from "../dom.js";

const MOST_CELLS = 4e6;

/** With no `before`, the record is new and nothing is marked. */
export function comparison(beforeLabel, before, afterLabel, after) {
  const parts = Object.entries({
    title: (record) => record.title,
    summary: (record) => record.summary,
    content: (record) => record.content.trimEnd(),
    tags: (record) => record.tags.map((tag) => `#${tag}`).join(" "),
    payload: (record) => record.payload && `Payload: ${record.payload}`,
  }).map(([name, text]) => [name, before ? difference(text(before), text(after)) : ["", text(after)]]);
  const side = (label, index) =>
    h("section", { "aria-label": label },
      h("h3", {}, label),
      parts.map(([name, sides]) => h("div", { class: `prose ${name}`, dir: "auto" }, sides[index])));
  return h("div", { class: "comparison" }, before && side(beforeLabel, 0), side(afterLabel, 1));
}

function difference(before, after) {
  if (before === after) return [before, after];
  const [a, b] = [before, after].map((text) => text.match(/[\p{L}\p{M}\p{N}]+|\s+|./gsu) ?? []);
  const [inA, inB] = shared(a, b);
  return [marked(a, inA, "del"), marked(b, inB, "ins")];
}

/** Flags a longest common subsequence. If the middle is too long to align, it all differs. */
function shared(a, b) {
  const [inA, inB] = [a, b].map((words) => new Uint8Array(words.length));
  let [start, endA, endB] = [0, a.length, b.length];
  for (; start < Math.min(endA, endB) && a[start] === b[start]; start++) inA[start] = inB[start] = 1;
  while (start < Math.min(endA, endB) && a[endA - 1] === b[endB - 1]) inA[--endA] = inB[--endB] = 1;
  const [rows, columns] = [endA - start, endB - start];
  if (rows * columns > MOST_CELLS || rows * columns === 0) return [inA, inB];

  const best = Array.from({ length: rows + 1 }, () => new Uint16Array(columns + 1));
  const same = (i, j) => a[start + i] === b[start + j];
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      best[i][j] = same(i, j) ? best[i + 1][j + 1] + 1 : Math.max(best[i + 1][j], best[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < rows && j < columns; ) {
    if (same(i, j)) inA[start + i++] = inB[start + j++] = 1;
    else if (best[i + 1][j] >= best[i][j + 1]) i++;
    else j++;
  }
  return [inA, inB];
}

function marked(words, isShared, tag) {
  const runs = [];
  words.forEach((word, index) => {
    const bridges = word === " " && isShared[index - 1] === 0 && isShared[index + 1] === 0;
    const differs = bridges || !isShared[index];
    if (runs.at(-1)?.differs === differs) runs.at(-1).text += word;
    else runs.push({ differs, text: word });
  });
  return runs.map(({ differs, text }) => (differs ? h(tag, {}, text) : text));
}
