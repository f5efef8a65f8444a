// The launch address holds a secret. The browser keeps it, so that plain addresses work here too.

let launched = location.pathname.split("/")[1];

if (launched) {
  try {
    localStorage.setItem("secret", launched);
    history.replaceState(null, "", `/${location.search}${location.hash}`);
    launched = "";
  } catch {
    // Storage is blocked, so the secret stays in the address.
  }
}

/** Read for each call, so that opening a restarted server's address mends the other tabs. */
export function secret() {
  try {
    return launched || localStorage.getItem("secret") || "none";
  } catch {
    return "none";
  }
}
