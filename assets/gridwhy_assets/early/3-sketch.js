// Draws a still chart without Plotly, whose script takes longer to load than all the rest of the first page.
(() => {
  const { gridwhy } = window;
  const MARGIN = { left: 48, right: 12, top: 32, bottom: 38 }, TEXT = 12, BAR = 0.7;

  /** About `count` round values. @param {number[]} range @param {number} count */
  function ticks([low, high], count, leastStep = 0) {
    const rough = Math.max((high - low) / count, leastStep), decade = 10 ** Math.floor(Math.log10(rough));
    const step = decade * ([1, 2, 5].find((times) => times * decade >= rough) ?? 10), first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => Number(((first + i) * step).toPrecision(12)));
  }

  /** @param {(number | null)[]} values @param {number} slack */
  function extent(values, slack) {
    const known = values.filter((value) => value !== null), low = Math.min(...known), high = Math.max(...known);
    const room = high > low ? slack * (high - low) : 1;
    return known.length ? [low - room, high + room] : [0, 1];
  }

  /** @param {number[]} range @param {number} from @param {number} to */
  const scale = ([low, high], from, to) => (/** @type {number} */ value) => Math.round(10 * (from + ((value - low) / (high - low)) * (to - from))) / 10;

  // It reads lines, or counts stacked in bars over names; the titles of one pair of axes; and upright shapes with their labels.
  gridwhy.sketch = (element, { data, layout }) => {
    const style = getComputedStyle(element), times = parseFloat(style.fontSize) / TEXT;
    const [width, height] = [element.clientWidth, element.clientHeight].map((pixels) => Math.round(pixels / times));
    /** @param {Element} parent @param {string} tag @param {Record<string, unknown>} attributes */
    const add = (parent, tag, attributes, text = "") => {
      const made = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
      for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value).replace(/^var\((.*)\)$/, (_, colour) => style.getPropertyValue(colour)));
      return Object.assign(made, { textContent: text });
    };
    element.replaceChildren();
    const svg = add(element, "svg", { class: "main-svg", viewBox: `0 0 ${width} ${height}`, fill: "var(--muted)", "font-family": "var(--font)", "font-size": TEXT });
    const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
    /** @type {string[] | null} */
    const names = data[0].type === "bar" ? data[0].x : null;
    /** @param {number} i @param {number} traces */
    const stacked = (i, traces) => data.slice(0, traces).reduce((sum, trace) => sum + trace.y[i], 0);
    const across = names ? [-0.5, names.length - 0.5] : extent(data.flatMap((trace) => trace.x), 0);
    const up = names ? [0, 1.05 * Math.max(1, ...names.map((_, i) => stacked(i, data.length)))] : extent(data.flatMap((trace) => trace.y), 0.06);
    const x = scale(across, left, right), y = scale(up, bottom, top);
    /** @param {number} value */
    const written = (value) => value.toLocaleString("en", { maximumSignificantDigits: 6 }).replace("-", "−");

    add(svg, "rect", { width, height, fill: "var(--surface)" });
    for (const { x0, x1, fillcolor, label } of layout.shapes ?? []) {
      add(svg, "rect", { x: x(x0), y: top, width: x(x1) - x(x0), height: bottom - top, fill: fillcolor });
      add(svg, "text", { x: x(x0), y: top - 4, fill: label.font.color, "font-weight": 600 }, label.text);
    }
    for (const value of ticks(up, 5, names ? 1 : 0)) {
      add(svg, "path", { d: `M${left} ${y(value)}H${right}`, stroke: "var(--line)" });
      add(svg, "text", { x: left - 6, y: y(value) + TEXT / 3, "text-anchor": "end" }, written(value));
    }
    for (const value of names ? ticks(across, (right - left) / 80, 1) : ticks(across, width / 70)) {
      if (!names || x(value) < width - 3 * TEXT) add(svg, "text", { x: x(value), y: bottom + TEXT + 4, "text-anchor": "middle" }, names?.[value] ?? written(value));
    }
    add(svg, "text", { x: (left + right) / 2, y: height - 4, "text-anchor": "middle" }, layout.xaxis.title.text);
    add(svg, "text", { transform: `translate(${TEXT} ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, layout.yaxis.title.text);
    const legend = add(svg, "text", { x: right, y: TEXT, "text-anchor": "end", fill: "var(--ink)" });
    data.forEach(({ name, line, marker, x: xs, y: ys }, order) => {
      /** @param {number | null} value @param {number} i */
      const step = (value, i) => (value === null ? "" : `${(ys[i - 1] ?? null) === null ? "M" : "L"}${x(xs[i])} ${y(value)}`);
      /** @param {unknown} _ @param {number} i */
      const bar = (_, i) => `M${x(i - BAR / 2)} ${y(stacked(i, order))}V${y(stacked(i, order + 1))}H${x(i + BAR / 2)}V${y(stacked(i, order))}Z`;
      const look = names ? { fill: marker.color } : { fill: "none", stroke: line.color, "stroke-width": line.width, "stroke-linejoin": "round" };
      add(svg, "path", { class: "trace", d: ys.map(names ? bar : step).join(""), ...look });
      add(legend, "tspan", { dx: 10, fill: (marker ?? line).color }, "■ ");
      add(legend, "tspan", {}, name);
    });
  };
})();
