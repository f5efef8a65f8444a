// A classic script, so that it runs before the first paint.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const preferred = () => (system.matches ? "dark" : "light");
  let chosen = null;
  try {
    chosen = localStorage.getItem("theme");
  } catch {
    // Storage is blocked, so a choice lasts only until the page closes.
  }

  const apply = () => {
    const theme = chosen ?? preferred();
    document.documentElement.dataset.theme = theme;
    document.getElementById("theme")?.setAttribute("aria-pressed", theme === "dark");
  };

  const toggle = () => {
    const next = (chosen ?? preferred()) === "dark" ? "light" : "dark";
    chosen = next === preferred() ? null : next;
    apply();
    if (chosen) localStorage.setItem("theme", chosen);
    else localStorage.removeItem("theme");
  };

  apply();
  system.addEventListener("change", apply);
  addEventListener("DOMContentLoaded", () => {
    document.getElementById("theme").addEventListener("click", toggle);
    apply();
  });
}
