// The overview comes with the page itself, and stands until Dash has loaded and drawn it again.
(() => {
  const root = document.documentElement, first = document.getElementById("first-paint");
  if (!first) return;
  for (const plot of first.querySelectorAll(".sketch")) if (plot instanceof HTMLElement) gridwhy.sketch(plot, JSON.parse(plot.dataset.figure ?? ""));
  root.classList.add("starting");
  new MutationObserver((_, observer) => {
    if (root.classList.contains("starting")) return;
    first.remove();
    observer.disconnect();
  }).observe(root, { attributeFilter: ["class"] });
})();
