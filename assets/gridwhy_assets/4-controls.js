// The Field, Upload and Table components, made of the browser's own elements.
(() => {
  const { createElement: h, useEffect, useLayoutEffect, useRef, useState } = React;
  const { gridwhy } = window;
  const MOST_PHONE_COLUMNS = 4;

  gridwhy.Field = function Field({ kind, name, label, value, options, hint, unit, width, bare, invalid, also, lazy, ...props }) {
    const input = useRef(/** @type {HTMLInputElement | null} */ (null)), latest = useRef(value), typing = useRef(false);
    const [slid, setSlid] = useState(value);
    latest.current = value;

    // The server's value is shown, except over what someone is typing.
    const sync = () => {
      const element = input.current;
      if (!element || (typing.current && element === document.activeElement)) return;
      if (kind === "checkbox") element.checked = latest.current === "1";
      else element.value = latest.current;
      if (element instanceof HTMLSelectElement && element.selectedIndex < 0) element.selectedIndex = 0;
      setSlid(latest.current);
    };
    useLayoutEffect(sync, [value, name, kind]);
    useEffect(() => {
      const element = input.current;
      if (!element) return;
      const settled = () => element.form || sync();
      let step = {}; // all that is typed or dragged in one go is one step for Back to undo
      /** @param {Event} event */
      const send = (event) => {
        typing.current = ["text", "number", "date"].includes(kind) || (kind === "range" && event.type === "input");
        if (kind === "range") setSlid(element.value);
        if (!element.form && event.type === (lazy ? "change" : "input")) gridwhy.go(null, { ...also, [name]: kind === "checkbox" ? element.checked : element.value }, step);
        if (event.type === "change") step = {};
      };
      const stop = new AbortController(), until = { signal: stop.signal };
      document.addEventListener("gridwhy:settled", settled, until);
      element.addEventListener("input", send, until);
      element.addEventListener("change", send, until);
      element.addEventListener("blur", () => ([typing.current, step] = [false, {}]), until);
      addEventListener("popstate", () => (typing.current = false), until);
      return () => stop.abort();
    }, [name, kind, lazy, JSON.stringify(also)]);

    const { min, max, step, placeholder, required, disabled } = props;
    const shared = { ref: input, name, required, disabled, "aria-invalid": invalid || undefined };
    const control = kind === "select"
      ? h("select", shared, options?.map(([option, text]) => h("option", { key: option, value: option }, text)))
      : h("input", { ...shared, min, max, step, placeholder, autoComplete: kind === "password" ? "new-password" : "off", type: kind === "number" ? "text" : kind, inputMode: kind === "number" ? "decimal" : undefined });
    return h("label", { className: `field ${kind}`, style: { width: width && `${width / 15}rem` } },
      h("span", { className: bare ? "unseen" : "label" }, label, kind === "range" ? h("b", null, ` ${slid}${unit ? ` ${unit}` : ""}`) : unit && ` (${unit})`),
      control,
      hint && h("small", null, hint));
  };

  gridwhy.Upload = function Upload({ text, action, values, accept, many, folder, className, mostMegabytes, mostFiles }) {
    const input = useRef(/** @type {HTMLInputElement | null} */ (null)), [share, setShare] = useState(/** @type {number | null} */ (null));

    /** @param {File[]} files */
    function send(files) {
      const megabytes = files.reduce((sum, file) => sum + file.size, 0) / 1e6;
      if (!files.length) return;
      if (megabytes > mostMegabytes || files.length > mostFiles) {
        const over = files.length > mostFiles ? `${files.length} files, over the limit of ${mostFiles}` : `${Math.ceil(megabytes)} MB, over the limit of ${mostMegabytes}`;
        return void gridwhy.toast(`The upload: ${over}. Upload it in parts, or use the command line.`, "error");
      }
      const body = new FormData(), request = new XMLHttpRequest();
      for (const file of files) body.append("files", file, file.webkitRelativePath || file.name);
      request.upload.onprogress = (event) => setShare(event.loaded / event.total);
      request.onloadend = () => {
        const { token, error } = request.response ?? {};
        if (token) gridwhy.act(action, { ...values, upload: token });
        else gridwhy.toast(error ?? gridwhy.refusal(request.status) ?? `The upload failed (${request.statusText || "no answer"}). Nothing was changed.`, "error");
        setShare(null);
      };
      request.open("POST", "upload");
      request.responseType = "json";
      document.documentElement.classList.add("busy");
      request.addEventListener("loadend", () => request.response?.token || document.documentElement.classList.remove("busy"));
      request.send(body);
      setShare(0);
    }

    /** @param {React.ChangeEvent<HTMLInputElement>} event */
    const chosen = (event) => {
      send([...(event.target.files ?? [])]);
      event.target.value = "";
    };
    /** @param {React.DragEvent} event */
    const dropped = (event) => {
      event.preventDefault();
      send([...event.dataTransfer.files].slice(0, many || folder ? undefined : 1));
    };
    return h("span", { className: "upload" },
      h("button", { type: "button", className, disabled: share !== null, onClick: () => input.current?.click(), onDragOver: (/** @type {React.DragEvent} */ event) => event.preventDefault(), onDrop: dropped },
        share === null ? text : `Uploading, ${Math.round(100 * share)}%`),
      h("input", { ref: input, type: "file", hidden: true, "aria-label": text, accept, multiple: many, webkitdirectory: folder ? "" : undefined, onChange: chosen }));
  };

  // A cell is a list of texts, and of numbers that stand for the table's children.
  gridwhy.Table = function Table({ label, rows: [headings, ...rows], names, children, numeric, current }) {
    const components = [children].flat();
    /** @param {string} tag @param {(string | number)[][]} row */
    const cells = (tag, row) =>
      row.map((cell, i) =>
        h(tag === "th" && !cell.some((part) => part !== "") ? "td" : tag, { key: i, "data-heading": names[i] || undefined, className: numeric.includes(i) ? "numeric" : undefined },
          ...cell.map((part) => (typeof part === "number" ? components[part] : part))));
    return h("div", { className: "table", tabIndex: 0, role: "group", "aria-label": label },
      h("table", { className: names.length > MOST_PHONE_COLUMNS ? "listed" : undefined },
        h("thead", null, h("tr", null, cells("th", headings))),
        h("tbody", null, rows.map((row, i) => h("tr", { key: i, "aria-current": i === current || undefined }, cells("td", row))))));
  };
})();
