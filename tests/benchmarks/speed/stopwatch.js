// Times a page from an input event to the frame that shows its effect. gridwhy and its peer get this same script.
(() => {
  const watch = (window.stopwatch = { callbacks: 0 });
  const CHARTS = ".js-plotly-plot, .sketch";
  let watched = CHARTS, pressed = null, shown = new Map(), first = null, underWay = 0, stirred = 0;

  const plainFetch = window.fetch;
  window.fetch = async (url, options) => {
    watch.callbacks += /_dash-update-component|\/regions$/.test(String(url));
    underWay += 1;
    try {
      return await plainFetch(url, options);
    } finally {
      underWay -= 1;
      stirred = performance.now();
    }
  };

  for (const name of ["pointerup", "click", "input"]) addEventListener(name, (event) => (pressed ??= event.timeStamp), true);

  new MutationObserver((changes) => {
    stirred = performance.now();
    const touched = new Set();
    for (const target of new Set(changes.map((change) => change.target))) {
      const element = target.closest ? target : target.parentElement, found = element?.closest(watched);
      if (found && !element.closest(".hoverlayer, .draglayer") && (watched !== CHARTS || element.closest("svg"))) touched.add(found);
    }
    if (!touched.size) return;
    requestAnimationFrame(() => {
      const painted = new MessageChannel();
      painted.port1.onmessage = () => {
        stirred = performance.now();
        for (const element of touched) shown.set(element, stirred);
        if ([...touched].some((element) => element.querySelector(".trace, .hm"))) first ??= Date.now();
      };
      painted.port2.postMessage(null);
    });
  }).observe(document, { subtree: true, childList: true, characterData: true, attributeFilter: ["d", "transform"] });

  const inView = (element) => {
    const box = element.getBoundingClientRect();
    return box.width && box.bottom > 0 && box.top < innerHeight;
  };

  watch.firstChart = () => first;
  watch.arm = (selector) => ([watched, pressed, shown] = [selector ?? CHARTS, null, new Map()]) && null;
  watch.quiet = async (milliseconds) => {
    stirred = performance.now();
    const working = () => underWay || document.querySelector("html.busy, [data-drawn=false], [data-dash-is-loading=true]");
    while (working() || performance.now() - stirred < milliseconds) await new Promise((go) => setTimeout(go, 50));
  };
  // Seconds to the last change in the window, and to the last anywhere.
  watch.read = () => {
    const last = (entries) => (entries.length ? (Math.max(...entries.map(([, time]) => time)) - pressed) / 1000 : null);
    return [last([...shown].filter(([element]) => inView(element))), last([...shown])];
  };
})();
