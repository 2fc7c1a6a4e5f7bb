// The Chart component: a captioned plot that answers clicks and zooms by changing the address.
(() => {
  const { createElement: h, useEffect, useLayoutEffect, useRef } = React;
  const { gridwhy } = window;
  const DOUBLE_CLICK_MS = 400;
  /** @type {Map<HTMLElement, () => Promise<void>>} How to draw each one. */
  const waiting = new Map();
  /** @type {WeakMap<HTMLElement, number>} Of those that have been drawn. */
  const widths = new WeakMap();
  let scheduled = false;

  /** Charts in view are drawn at once; the rest follow one at a time, so that the page stays responsive. @param {boolean} all */
  function drawWaiting(all) {
    scheduled = false;
    if (!window.Plotly) return;
    /** @param {HTMLElement} element */
    const inView = (element) => {
      const box = element.getBoundingClientRect();
      return box.width && box.bottom > 0 && box.top < innerHeight;
    };
    const shown = [...waiting.keys()].filter(inView);
    if (shown.some((element) => !widths.has(element))) shown.splice(1); // a new chart takes long enough to be worth its own frame
    for (const element of shown.length || !all ? shown : [...waiting.keys()].slice(0, 1)) {
      const draw = waiting.get(element);
      waiting.delete(element);
      draw?.().catch(console.error);
    }
    if (waiting.size) requestAnimationFrame(() => setTimeout(() => drawWaiting(true)));
  }

  /** @param {HTMLElement} element @param {() => Promise<void>} draw */
  function schedule(element, draw) {
    element.dataset.drawn = "false";
    waiting.set(element, draw);
    if (!scheduled) queueMicrotask(() => drawWaiting(false));
    scheduled = true;
  }
  document.addEventListener("load", ({ target }) => target === document.getElementById("plotly") && drawWaiting(true), true);

  /** @param {Plot} plot @param {() => Figure} current */
  function listen(plot, current) {
    let zoomed = false, pending = 0, doubled = -Infinity;
    plot.on("plotly_click", ({ points: [point], xvals }) => {
      const { data, layout } = current();
      let changes = data[point?.curveNumber]?.meta?.click;
      for (const index of [point?.pointIndex ?? point?.pointNumber].flat()) if (Array.isArray(changes)) changes = changes[index];
      if (layout.meta.click) changes = { [layout.meta.click]: Number(Number(point?.x ?? xvals[0]).toPrecision(8)), ...changes };
      if (!changes || performance.now() - doubled < DOUBLE_CLICK_MS) return;
      const choose = () => {
        if (document.activeElement instanceof HTMLElement) document.activeElement.blur(); // Plotly leaves the focus, and with it the typed text, in a field
        gridwhy.go(null, changes);
      };
      // In a zoomed chart, a click may be the first half of a double click to zoom out.
      if (!zoomed && !new URLSearchParams(location.search).has(layout.meta.zoom)) return choose();
      clearTimeout(pending);
      plot.dataset.drawn = "false";
      pending = setTimeout(() => {
        plot.dataset.drawn = "true";
        choose();
      }, DOUBLE_CLICK_MS);
    });
    plot.on("plotly_doubleclick", () => {
      clearTimeout(pending);
      plot.dataset.drawn = String(!waiting.has(plot));
      doubled = performance.now();
    });
    plot.on("plotly_relayout", (change) => {
      const name = current().layout.meta.zoom, keys = Object.keys(change).filter((key) => key.startsWith("xaxis"));
      const from = keys.find((key) => key.endsWith(".range[0]"));
      zoomed = !name && Object.keys(change).some((key) => key.endsWith(".range[0]"));
      if (!name || !keys.length) return;
      const span = from ? [change[from], change[from.replace("[0]", "[1]")]].map((x) => Number(x.toPrecision(10))).join() : null;
      gridwhy.go(null, { [name]: span });
    });
  }

  gridwhy.Chart = function Chart({ title, how, figure: text, height, wide }) {
    const box = useRef(document.body), latest = useRef(text), drawn = useRef(/** @type {Figure} */ ({}));
    latest.current = text;
    /** @param {HTMLElement} element */
    const redraw = (element) =>
      schedule(element, async () => {
        const fresh = !widths.has(element);
        widths.set(element, element.clientWidth);
        drawn.current = JSON.parse(latest.current); // only now, so that no chart waits for those below it
        const plot = await gridwhy.plot(element, drawn.current, element.clientHeight ? { height: element.clientHeight } : {});
        if (fresh && element.isConnected) listen(plot, () => drawn.current);
        element.dataset.drawn = String(!waiting.has(element));
      });

    useLayoutEffect(() => redraw(box.current), [text]);
    useEffect(() => {
      const element = box.current, again = () => redraw(element);
      const resized = new ResizeObserver(() => widths.has(element) && element.clientWidth && widths.get(element) !== element.clientWidth && again());
      resized.observe(element);
      document.addEventListener("gridwhy:theme", again);
      return () => {
        resized.disconnect();
        document.removeEventListener("gridwhy:theme", again);
        waiting.delete(element);
        window.Plotly?.purge(element);
      };
    }, []);

    const name = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
    /** @param {string} form @param {string} type @param {() => string | Promise<string>} content */
    const saver = (form, type, content) =>
      h("button", {
        type: "button", "aria-label": `Download ${title} as ${form}`,
        onClick: async () => gridwhy.save(`${name}.${form.toLowerCase()}`, await content(), type),
      }, form);
    return h("figure", { className: wide ? "chart wide" : "chart" },
      h("figcaption", null,
        h("strong", null, title),
        h("p", { className: "note" }, how),
        h("div", { className: "savers" },
          saver("SVG", "image/svg+xml", () => gridwhy.svg(box.current)),
          saver("CSV", "text/csv", () => gridwhy.csv(JSON.parse(text))))),
      h("div", { role: "img", "aria-label": `${title}. ${how}` }, h("div", { ref: box, className: "plot", style: { height } })));
  };
})();
