// The Field, Upload and Table components, made of the browser's own elements.
(() => {
  const { createElement: h, useEffect, useLayoutEffect, useRef, useState } = React;

  gridwhy.Field = ({ kind, name, label, value, options, hint, unit, width, bare, invalid, also, lazy, ...props }) => {
    const input = useRef(), latest = useRef(), typing = useRef(false);
    const [slid, setSlid] = useState(value);
    latest.current = value;

    // The server's value is shown, except over what someone is typing.
    const sync = () => {
      const element = input.current;
      if (!element || (typing.current && element === document.activeElement)) return;
      if (kind === "checkbox") element.checked = latest.current === "1";
      else element.value = latest.current;
      if (kind === "select" && element.selectedIndex < 0) element.selectedIndex = 0;
      setSlid(latest.current);
    };
    useLayoutEffect(sync, [value, name, kind]);
    useEffect(() => {
      const element = input.current, settled = () => element.form || sync();
      const send = (event) => {
        typing.current = ["text", "number", "date"].includes(kind) || (kind === "range" && event.type === "input");
        if (kind === "range") setSlid(element.value);
        if (element.form || event.type !== (lazy ? "change" : "input")) return;
        gridwhy.go(null, { ...also, [name]: kind === "checkbox" ? element.checked : element.value }, { replace: kind !== "select" });
      };
      const stop = new AbortController(), until = { signal: stop.signal };
      document.addEventListener("gridwhy:settled", settled, until);
      element.addEventListener("input", send, until);
      element.addEventListener("change", send, until);
      element.addEventListener("blur", () => (typing.current = false), until);
      addEventListener("popstate", () => (typing.current = false), until);
      return () => stop.abort();
    }, [name, kind, lazy, JSON.stringify(also)]);

    const { min, max, step, placeholder, required, disabled } = props;
    const shared = { ref: input, name, required, disabled, "aria-invalid": invalid || undefined };
    const control = kind === "select"
      ? h("select", shared, options.map(([option, text]) => h("option", { key: option, value: option }, text)))
      : h("input", { ...shared, min, max, step, placeholder, autoComplete: "off", type: kind === "number" ? "text" : kind, inputMode: kind === "number" ? "decimal" : undefined });
    return h("label", { className: `field ${kind}`, style: { width } },
      h("span", { className: bare ? "unseen" : "label" }, label, kind === "range" ? h("b", null, ` ${slid}${unit ? ` ${unit}` : ""}`) : unit && ` (${unit})`),
      control,
      hint && h("small", null, hint));
  };

  gridwhy.Upload = ({ text, action, values, accept, many, folder, className, mostMegabytes, mostFiles }) => {
    const input = useRef(), [share, setShare] = useState(null);

    function send(files) {
      const megabytes = files.reduce((sum, file) => sum + file.size, 0) / 1e6;
      if (!files.length) return;
      if (megabytes > mostMegabytes || files.length > mostFiles) {
        const over = files.length > mostFiles ? `${files.length} files, over the limit of ${mostFiles}` : `${Math.ceil(megabytes)} MB, over the limit of ${mostMegabytes}`;
        return gridwhy.toast(`The upload: ${over}. Upload it in parts, or use the command line.`, "error");
      }
      const body = new FormData(), request = new XMLHttpRequest();
      for (const file of files) body.append("files", file, file.webkitRelativePath || file.name);
      request.upload.onprogress = (event) => setShare(event.loaded / event.total);
      request.onloadend = () => {
        const { token, error } = request.response ?? {};
        if (token) gridwhy.act(action, { ...values, upload: token });
        else gridwhy.toast(error ?? `The upload failed (${request.statusText || "no answer"}). Nothing was changed.`, "error");
        setShare(null);
      };
      request.open("POST", "upload");
      request.responseType = "json";
      document.documentElement.classList.add("busy");
      request.addEventListener("loadend", () => request.response?.token || document.documentElement.classList.remove("busy"));
      request.send(body);
      setShare(0);
    }

    const chosen = (event) => {
      send([...event.target.files]);
      event.target.value = "";
    };
    const dropped = (event) => {
      event.preventDefault();
      send([...event.dataTransfer.files].slice(0, many || folder ? undefined : 1));
    };
    return h("span", { className: "upload" },
      h("button", { type: "button", className, disabled: share !== null, onClick: () => input.current.click(), onDragOver: (event) => event.preventDefault(), onDrop: dropped },
        share === null ? text : `Uploading, ${Math.round(100 * share)}%`),
      h("input", { ref: input, type: "file", hidden: true, "aria-label": text, accept, multiple: many, webkitdirectory: folder ? "" : undefined, onChange: chosen }));
  };

  gridwhy.Table = ({ label, rows: [headings, ...rows], numeric, current }) => {
    const cells = (tag, row) =>
      row.map((cell, i) => h(tag === "th" && !cell ? "td" : tag, { key: i, className: numeric.includes(i) ? "numeric" : undefined }, gridwhy.content(cell)));
    return h("div", { className: "table", tabIndex: 0, role: "group", "aria-label": label },
      h("table", null,
        h("thead", null, h("tr", null, cells("th", headings))),
        h("tbody", null, rows.map((row, i) => h("tr", { key: i, "aria-current": i === current || undefined }, cells("td", row))))));
  };
})();
