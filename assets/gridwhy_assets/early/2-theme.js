// Light or dark: the system's choice, until the visitor makes their own.
(() => {
  window.gridwhy = /** @type {Gridwhy} */ ({});
  const root = document.documentElement, dark = matchMedia("(prefers-color-scheme: dark)");
  function setTheme() {
    root.dataset.theme = localStorage.theme ?? (dark.matches ? "dark" : "light");
    document.dispatchEvent(new Event("gridwhy:theme"));
  }
  dark.addEventListener("change", setTheme);
  setTheme();

  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element && target.matches(".theme-switch"))) return;
    localStorage.theme = root.dataset.theme === "dark" ? "light" : "dark";
    setTheme();
  });
})();
