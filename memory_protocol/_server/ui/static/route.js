// Addresses look like #/view?name=value, so that any id or query can stand in one.

export function href(view, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return `#/${view}${query && "?"}${query}`;
}

export function current() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view: view || "search", params: Object.fromEntries(new URLSearchParams(query)) };
}

export function go(view, params, { inPlace = false } = {}) {
  if (inPlace) history.replaceState(null, "", href(view, params));
  if (location.hash === href(view, params)) refresh();
  else location.hash = href(view, params);
}

export const refresh = () => dispatchEvent(new Event("refresh"));
