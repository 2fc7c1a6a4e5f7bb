// Draws a figure with Plotly, and turns it into files. The dashboard and the report both use this.
(() => {
  const gridwhy = (window.gridwhy ??= {});
  const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: "autosize" };

  // The one place where a figure's text is escaped: Plotly would obey markup in it.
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

  // Plotly works a whole figure out again if its template or any array in it is a new one, so those that are unchanged are kept.
  function keeping(value, old) {
    if (value === null || typeof value !== "object" || old === null || typeof old !== "object") return value;
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      if (typeof value[key] === "object" && key !== "range") value[key] = keeping(value[key], old[key]); // a zoom alters a range in place
    }
    return Array.isArray(value) && value.length === old.length && value.every((item, i) => item === old[i]) ? old : value;
  }

  gridwhy.plot = (element, figure, size = {}) => {
    const { data, layout } = prepared(figure, getComputedStyle(element));
    for (const trace of data) {
      if (trace.hovertemplate) trace.hovertemplate = [trace.hovertemplate].flat().map((text) => `${text}<extra></extra>`);
      if (trace.hovertemplate?.length === 1) trace.hovertemplate = trace.hovertemplate[0];
    }
    keeping({ data, layout }, element);
    if (JSON.stringify(layout.template) === JSON.stringify(element.layout?.template)) layout.template = element.layout?.template;
    return Plotly.react(element, data, { ...layout, width: element.clientWidth || 600, ...size }, CONFIG);
  };

  gridwhy.svg = async (element) => {
    const url = await Plotly.toImage(element, { format: "svg", width: null, height: null });
    return decodeURIComponent(url.slice(url.indexOf(",") + 1));
  };

  // An axis that steps by reference value lists those values as its `meta`.
  function unstepped(place, values) {
    if (!values || typeof place !== "number") return place;
    const within = Math.min(Math.max(place, 0), values.length - 1), low = Math.min(Math.floor(within), values.length - 2);
    return Number((values[low] + (within - low) * (values[low + 1] - values[low])).toPrecision(6));
  }

  // One row for each point drawn.
  function points(figure) {
    const rows = [["series", "x", "y", "value", "label"]];
    const at = (values, i) => (Array.isArray(values) ? values[i] : values);
    figure.data.forEach((trace, number) => {
      const name = trace.name ?? `series ${number + 1}`;
      const drawn = (axis, i) => trace[axis]?.[i] ?? (trace[axis] ? null : (trace[`${axis}0`] ?? 0) + i * (trace[`d${axis}`] ?? 1));
      const place = (axis, i) => unstepped(drawn(axis, i), figure.layout[`${axis}axis${trace[`${axis}axis`]?.slice(1) ?? ""}`]?.meta);
      if (trace.z) {
        trace.z.forEach((line, j) => line.forEach((z, i) => rows.push([name, place("x", i), place("y", j), z, ""])));
      } else {
        (trace.y ?? trace.x ?? []).forEach((_, i) => {
          const label = at(trace.hovertext, i) ?? at(trace.text, i);
          const [x, y] = [place("x", i), place("y", i)];
          if (x !== null || y !== null) rows.push([name, x, y, at(trace.customdata, i), label]);
        });
      }
    });
    return rows;
  }

  // Text that a spreadsheet would run as a formula is marked as text.
  gridwhy.csv = (figure) => {
    const rows = figure.meta?.rows ?? points(figure);
    const cell = (value) =>
      typeof value === "number" ? value : `"${String(value ?? "").replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
    return "\ufeff" + rows.map((row) => row.map(cell).join(",")).join("\r\n");
  };
})();
