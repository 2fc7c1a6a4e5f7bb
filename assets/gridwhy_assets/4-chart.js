// The Chart component: a captioned plot that answers clicks and zooms by changing the address.
(() => {
  const { createElement: h, useEffect, useLayoutEffect, useRef } = React;
  const { gridwhy } = window;
  const DOUBLE_CLICK_MS = 400;
  const AT_ONCE = 2; // charts
  const TEXT_PIXELS = 12; // a figure is laid out for this, and then enlarged to the size that the style sheet gives its text
  const STACKED = matchMedia("(max-width: 900px)"); // where the style sheet puts all in one column
  /** @type {Map<HTMLElement, () => Promise<void>>} How to draw each one. */
  const waiting = new Map();
  /** @type {WeakMap<HTMLElement, number>} Of those that have been drawn. */
  const widths = new WeakMap();
  let scheduled = false;

  /** A few charts, or else those in view, are drawn at once; the rest follow one at a time, so that the page stays responsive. @param {boolean} all */
  function drawWaiting(all) {
    scheduled = false;
    if (!window.Plotly) return loadPlotly();
    /** @param {HTMLElement} element */
    const inView = (element) => {
      const box = element.getBoundingClientRect();
      return box.width && box.bottom > 0 && box.top < innerHeight;
    };
    const few = waiting.size <= AT_ONCE, shown = [...waiting.keys()].filter((element) => few || inView(element));
    if (!few && shown.some((element) => !widths.has(element))) shown.splice(1); // a new chart takes long enough to be worth its own frame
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

  function loadPlotly() {
    if (window.Plotly || document.getElementById("plotly")) return;
    const src = document.querySelector("meta[name=plotly]")?.getAttribute("content");
    const script = Object.assign(document.createElement("script"), { id: "plotly", src, onload: () => drawWaiting(true), onerror: () => script.remove() });
    document.head.append(script);
  }
  // A page that needs none has it ready for the next.
  document.addEventListener("gridwhy:settled", () => setTimeout(loadPlotly, 100));
  // It may have been refused, or lost on the way.
  document.addEventListener("gridwhy:answered", () => waiting.size && loadPlotly());

  /** Sizes the plot to its box. On a narrow screen, one that would overprint keeps its least width, and scrolls. @param {HTMLElement} plot @param {number} least */
  function fit(plot, least) {
    const canvas = plot.parentElement ?? plot, { clientWidth, clientHeight } = canvas;
    const times = parseFloat(getComputedStyle(canvas).fontSize) / TEXT_PIXELS;
    const room = Math.floor((clientWidth || 600) / times), scrolls = STACKED.matches && room < least;
    widths.set(plot, clientWidth);
    Object.assign(plot.style, { width: `${scrolls ? least : room}px`, height: `${Math.round(clientHeight / times)}px`, transform: `scale(${times})` });
    if (scrolls) canvas.tabIndex = 0;
    else canvas.removeAttribute("tabindex");
    return scrolls;
  }

  /** @param {HTMLElement} element @param {string} figure */
  function sketchNow(element, figure) {
    widths.set(element, element.clientWidth);
    gridwhy.sketch(element, JSON.parse(figure));
    element.dataset.drawn = "true";
  }

  /** @param {Plot} plot @param {() => Figure} current */
  function listen(plot, current) {
    let zoomed = false, pending = 0, doubled = -Infinity;
    // Plotly looks where the pointer is only every 50 ms, so a quick click would miss, or hit the point before. This has it look now.
    const lookAgain = () => plot.isConnected && Plotly.Fx.unhover(plot);
    plot.addEventListener("mousedown", () => addEventListener("mouseup", lookAgain, { capture: true, once: true }), true);
    plot.on("plotly_click", ({ points: [point], xvals }) => {
      const { data, layout } = current();
      let changes = data[point?.curveNumber]?.meta?.click;
      for (const index of [point?.pointIndex ?? point?.pointNumber].flat()) if (Array.isArray(changes)) changes = changes[index];
      if (layout.meta.click) changes = { [layout.meta.click]: Number(Number(point?.x ?? xvals[0]).toPrecision(8)), ...changes };
      if (!changes || performance.now() - doubled < DOUBLE_CLICK_MS) return;
      const choose = () => {
        if (document.activeElement instanceof HTMLElement) document.activeElement.blur(); // Plotly leaves the focus, and with it the typed text, in a field
        gridwhy.go(layout.meta.opens ?? null, changes);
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

  gridwhy.Chart = function Chart({ title, how, figure: text, height, least, wide, sketch }) {
    const box = useRef(document.body), latest = useRef({ text, least }), drawn = useRef(/** @type {Figure} */ ({}));
    latest.current = { text, least };
    /** @param {HTMLElement} element */
    const redraw = (element) =>
      sketch ? sketchNow(element, latest.current.text) : schedule(element, async () => {
        const before = widths.get(element), fresh = before === undefined, scrolls = fit(element, latest.current.least);
        drawn.current = JSON.parse(latest.current.text); // only now, so that no chart waits for those below it
        if (scrolls) drawn.current.layout.dragmode = false; // or a swipe would zoom
        const plot = await gridwhy.plot(element, drawn.current, element.clientHeight ? { height: element.clientHeight } : {});
        // A legend that takes fewer rows at the new width is left lying on the traces, until Plotly draws once more.
        if (!fresh && before !== widths.get(element) && element.isConnected) await Plotly.redraw(plot);
        if (fresh && element.isConnected) listen(plot, () => drawn.current);
        element.dataset.drawn = String(!waiting.has(element));
      });

    useLayoutEffect(() => redraw(box.current), [text]);
    useEffect(() => {
      const element = box.current, again = () => redraw(element);
      const canvas = element.parentElement ?? element;
      const resized = new ResizeObserver(() => widths.has(element) && canvas.clientWidth && widths.get(element) !== canvas.clientWidth && again());
      resized.observe(canvas);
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
          saver("SVG", "image/svg+xml", () => (sketch ? new XMLSerializer().serializeToString(box.current.children[0]) : gridwhy.svg(box.current))),
          saver("CSV", "text/csv", () => gridwhy.csv(JSON.parse(text), title)))),
      h("div", { role: "img", className: "canvas", "aria-label": `${title}. ${how}`, style: { height: `${height / TEXT_PIXELS}em` } },
        h("div", { ref: box, className: sketch ? "plot sketch" : "plot" })));
  };
})();
