export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const decimal = (value) => (value && value < 0.005 ? value.toPrecision(1) : value.toFixed(2));
export const percent = (share) => `${Math.round(share * 100)}%`;

export const day = (at) => new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" });
export const time = (at) => new Date(at).toLocaleTimeString(undefined, { timeStyle: "short" });
export const moment = (at) => `${day(at)}, ${time(at)}`;

export const nameOf = (record) => record.title.trim() || record.id;

export function excerpt(text, most = 220) {
  const characters = [...text.slice(0, most * 8).replace(/\s+/g, " ").trim()];
  return characters.slice(0, most).join("") + (characters.length > most ? "…" : "");
}
