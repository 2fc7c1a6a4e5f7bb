// A chart's points as a table, under the names that the chart gives them.
(() => {
  const { gridwhy } = window;
  const COLUMNS = ["series", "x", "y", "value", "label"], WHERE_USED = ["text", "from", "to", "x axis", "y axis"];

  /** @param {unknown} values @param {...number} places */
  const at = (values, ...places) => places.reduce((inside, place) => (Array.isArray(inside) ? inside[place] : inside), values);
  /** @param {number} value */
  const rounded = (value) => Number(value.toPrecision(6));

  /**
   * What a place on an axis stands for. An axis that steps by reference value lists those values as its `meta`,
   * and one of names has them as its ticks, which a mark may lie a little beside.
   * @param {unknown} place @param {Record<string, any>} axis
   */
  function meant(place, { meta: steps, tickvals, ticktext }) {
    if (typeof place !== "number") return place;
    if (steps) {
      const within = Math.min(Math.max(place, 0), steps.length - 1), low = Math.min(Math.floor(within), steps.length - 2);
      return rounded(steps[low] + (within - low) * (steps[low + 1] - steps[low]));
    }
    const named = ticktext?.some((/** @type {string} */ text) => /^\p{L}/u.test(text));
    const nearest = named ? tickvals.findIndex((/** @type {number} */ tick) => Math.abs(tick - place) < 0.5) : -1;
    return nearest < 0 ? place : ticktext[nearest];
  }

  /** @param {Record<string, any>} trace @param {Figure["layout"]} layout @returns {Record<string, unknown>[]} */
  function points(trace, layout) {
    /** @param {string} letter */
    const axis = (letter) => layout[`${letter}axis${trace[`${letter}axis`]?.slice(1) ?? ""}`] ?? {};
    /** @param {string} letter @param {number} i */
    const value = (letter, i) => trace[letter]?.[i] ?? (trace[letter] ? null : (trace[`${letter}0`] ?? 0) + i * (trace[`d${letter}`] ?? 1));
    /** @param {number} i @param {number} j @param {number[]} index */
    const point = (i, j, index) => ({
      x: meant(value("x", i), axis("x")), "x axis": axis("x").title?.text,
      y: meant(value("y", j), axis("y")), "y axis": axis("y").title?.text,
      value: at(trace.z ?? trace.customdata, ...index), label: at(trace.hovertext ?? trace.text, ...index), text: trace.hovertext && at(trace.text, ...index),
    });
    /** The ends of an error bar, or of a bar that doesn't start from 0. @param {number} i */
    const ends = (i) => {
      const letter = trace.error_x || trace.orientation === "h" ? "x" : "y", middle = value(letter, i), error = trace[`error_${letter}`];
      if (trace.base !== undefined) return { from: at(trace.base, i), to: rounded(Number(at(trace.base, i)) + middle) };
      return error?.array ? { from: rounded(middle - (error.arrayminus ?? error.array)[i]), to: rounded(middle + error.array[i]) } : {};
    };
    if (trace.z) return trace.z.flatMap((/** @type {unknown[]} */ line, /** @type {number} */ j) => line.map((_, i) => point(i, j, [j, i])));
    const drawn = [...(trace.y ?? trace.x ?? []).keys()].filter((i) => value("x", i) !== null && value("y", i) !== null);
    return drawn.map((i) => ({ ...point(i, i, [i]), ...ends(i) }));
  }

  /** One row for each point. @param {Figure} figure @param {string} title */
  function table({ data, layout }, title) {
    /** @type {Record<string, unknown>[]} */
    const all = data.flatMap((trace) => points(trace, layout).map((point) => ({ series: trace.name ?? title, ...point })));
    const names = [...COLUMNS, ...WHERE_USED.filter((name) => all.some((point) => (point[name] ?? "") !== ""))];
    return [names, ...all.map((point) => names.map((name) => point[name]))];
  }

  // Text that a spreadsheet would run as a formula is marked as text.
  gridwhy.csv = (figure, title) => {
    /** @param {unknown} value */
    const cell = (value) =>
      typeof value === "number" ? value : `"${String(value ?? "").replaceAll("\n", " ").replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
    return `\ufeff${(figure.meta?.rows ?? table(figure, title)).map((row) => row.map(cell).join(",")).join("\r\n")}`;
  };
})();
