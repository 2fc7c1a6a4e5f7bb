// Draws a figure with Plotly, and saves its picture. The dashboard and the report both use this.
(() => {
  window.gridwhy ??= /** @type {Gridwhy} */ ({});
  const { gridwhy } = window;
  /** @type {WeakMap<HTMLElement, Figure>} What each element was last asked to draw. */
  const drawn = new WeakMap();
  const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: "autosize" };

  /**
   * The one place where a figure's text is escaped: Plotly would obey markup in it.
   * @param {any} value @param {CSSStyleDeclaration} style @returns {any}
   */
  function prepared(value, style) {
    if (typeof value === "string") {
      const variable = /^var\((--[\w-]+)\)$/.exec(value);
      if (variable) return style.getPropertyValue(variable[1]).trim();
      return value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("\n", "<br>");
    }
    if (Array.isArray(value)) return value.map((item) => (typeof item === "number" ? item : prepared(item, style)));
    if (value === null || typeof value !== "object") return value;
    return Object.fromEntries(
      Object.entries(value).filter(([key]) => key !== "meta").map(([key, item]) => [key, prepared(item, style)]),
    );
  }

  // Dash and Plotly both skip what is the very object that they had before. So equal parts of the old value are used again.
  gridwhy.sharing = (value, old) => {
    if (!(value instanceof Object && old instanceof Object) || Array.isArray(value) !== Array.isArray(old)) return value;
    const keys = Array.isArray(value) ? [...value.keys()] : Object.keys(value);
    for (const key of keys) if (typeof value[key] === "object") value[key] = gridwhy.sharing(value[key], old[key]);
    return keys.length === (Array.isArray(old) ? old : Object.keys(old)).length && keys.every((key) => value[key] === old[key]) ? old : value;
  };

  /** Plotly writes into the objects that it is given, so it gets copies, but for the lists of values and the template. @param {any} value @returns {any} */
  function lent(value) {
    if (!(value instanceof Object)) return value;
    if (Array.isArray(value)) return value.some((item) => item?.constructor === Object) ? value.map(lent) : value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, key === "template" ? item : key === "range" ? structuredClone(item) : lent(item)]));
  }

  /**
   * Plotly redraws every trace when one changes, but moves a shape by itself. So a trace whose `meta` says that it
   * `moves` is drawn as shapes, and only its place in the legend is left.
   * @param {Figure} figure @returns {Figure}
   */
  function withMarksAsShapes({ data, layout }) {
    const shapes = data.filter((trace) => trace.meta?.moves).flatMap(({ x, y, line, marker }) => {
      const r = marker.size / 2, at = { xsizemode: "pixel", ysizemode: "pixel", xanchor: x.at(-1), yanchor: y.at(-1) };
      const form = marker.symbol === "diamond" ? { type: "path", path: `M0 ${r}L${r} 0L0 ${-r}L${-r} 0Z` } : { type: "circle", x0: -r, x1: r, y0: -r, y1: r };
      const stem = line ? [{ type: "line", x0: x[0], y0: y[0], x1: x.at(-1), y1: y.at(-1), line }] : [];
      return [...stem, { ...at, ...form, fillcolor: marker.color, line: marker.line }];
    });
    if (!shapes.length) return { data, layout };
    const left = data.map((trace) => (trace.meta?.moves ? { ...trace, x: [null], y: [null], hovertext: "" } : trace));
    return { data: left, layout: { ...layout, shapes: [...(layout.shapes ?? []), ...shapes] } };
  }

  gridwhy.plot = (element, figure, size = {}) => {
    const wanted = prepared(withMarksAsShapes(figure), getComputedStyle(element));
    for (const trace of wanted.data) {
      if (trace.hovertemplate) trace.hovertemplate = [trace.hovertemplate].flat().map((text) => `${text}<extra></extra>`);
      if (trace.hovertemplate?.length === 1) trace.hovertemplate = trace.hovertemplate[0];
    }
    drawn.set(element, gridwhy.sharing(wanted, drawn.get(element)));
    const { data, layout } = lent(drawn.get(element));
    return Plotly.react(element, data, { ...layout, width: element.clientWidth || 600, ...size }, CONFIG);
  };

  gridwhy.svg = async (element) => {
    const url = await Plotly.toImage(element, { format: "svg", width: null, height: null });
    return decodeURIComponent(url.slice(url.indexOf(",") + 1));
  };
})();
