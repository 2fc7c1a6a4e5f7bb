// The Chart component: a captioned plot that answers clicks and zooms by changing the address.
(() => {
  const { createElement: h, useEffect, useLayoutEffect, useMemo, useRef } = React;
  const waiting = new Map(); // element → how to draw it
  let scheduled = false;

  // Charts in view are drawn at once; the rest follow one at a time, so that the page stays responsive.
  function drawWaiting(all) {
    scheduled = false;
    if (!window.Plotly) return;
    const inView = (element) => {
      const box = element.getBoundingClientRect();
      return box.width && box.bottom > 0 && box.top < innerHeight;
    };
    const shown = [...waiting.keys()].filter(inView);
    if (shown.some((element) => !element.on)) shown.splice(1); // a new chart takes long enough to be worth its own frame
    for (const element of shown.length || !all ? shown : [...waiting.keys()].slice(0, 1)) {
      const draw = waiting.get(element);
      waiting.delete(element);
      try {
        draw();
      } catch (error) {
        console.error(error);
      }
    }
    if (waiting.size) requestAnimationFrame(() => setTimeout(() => drawWaiting(true)));
  }

  function schedule(element, draw) {
    element.dataset.drawn = "false";
    waiting.set(element, draw);
    if (!scheduled) queueMicrotask(() => drawWaiting(false));
    scheduled = true;
  }
  document.addEventListener("load", (event) => event.target.id === "plotly" && drawWaiting(true), true);

  function listen(element, current) {
    element.on("plotly_click", ({ points: [point], xvals }) => {
      const { data, layout } = current();
      let changes = data[point?.curveNumber]?.meta?.click;
      for (const index of [point?.pointIndex ?? point?.pointNumber].flat()) if (Array.isArray(changes)) changes = changes[index];
      if (layout.meta.click) changes = { [layout.meta.click]: Number(Number(point?.x ?? xvals[0]).toPrecision(8)), ...changes };
      if (!changes) return;
      document.activeElement?.blur(); // Plotly leaves the focus, and with it the typed text, in a field
      gridwhy.go(null, changes);
    });
    element.on("plotly_relayout", (change) => {
      const name = current().layout.meta.zoom, keys = Object.keys(change).filter((key) => key.startsWith("xaxis"));
      const from = keys.find((key) => key.endsWith(".range[0]"));
      if (!name || !keys.length) return;
      const span = from ? [change[from], change[from.replace("[0]", "[1]")]].map((x) => Number(x.toPrecision(10))).join() : null;
      gridwhy.go(null, { [name]: span }, { replace: true });
    });
  }

  gridwhy.Chart = ({ title, how, figure: text, height, wide }) => {
    const box = useRef(), latest = useRef();
    const figure = (latest.current = useMemo(() => JSON.parse(text), [text]));
    const redraw = (element) =>
      schedule(element, async () => {
        const fresh = !element.on;
        await gridwhy.plot(element, latest.current, element.clientHeight ? { height: element.clientHeight } : {});
        if (fresh && element.on) listen(element, () => latest.current);
        element.dataset.drawn = String(!waiting.has(element));
      });

    useLayoutEffect(() => redraw(box.current), [text]);
    useEffect(() => {
      const element = box.current, again = () => redraw(element);
      const resized = new ResizeObserver(() => element.layout && element.clientWidth && element.layout.width !== element.clientWidth && again());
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
          saver("CSV", "text/csv", () => gridwhy.csv(figure)))),
      h("div", { role: "img", "aria-label": `${title}. ${how}` }, h("div", { ref: box, className: "plot", style: { height } })));
  };
})();
