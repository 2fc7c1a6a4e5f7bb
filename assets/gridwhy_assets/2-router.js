// Keeps the page in step with its address, and sends actions. One request is under way at a time.
(() => {
  const gridwhy = (window.gridwhy ??= {});
  const root = document.documentElement;
  const base = new URL(document.baseURI).pathname;
  const POLL_MS = 250;
  const actions = [];
  let tree = null, sent = null, stale = true, ready = false, timer = null, number = 0, shownPath = null, shownTitle = null, used = null;

  const path = () => "/" + location.pathname.slice(base.length);
  const query = () => Object.fromEntries(new URLSearchParams(location.search));
  const announce = (name) => document.dispatchEvent(new Event(name));

  function pump() {
    if (sent || !ready) return;
    if (actions.length) sent = actions.shift();
    else if (stale) [sent, stale] = [{ tree }, false];
    else return;
    clearTimeout(timer);
    dash_clientside.set_props("request", { data: { ...sent, number: ++number, path: path(), query: query() } });
  }

  function refresh({ quietly = false } = {}) {
    stale = true;
    if (!quietly) root.classList.add("busy");
    pump();
  }

  function receive(response) {
    ready = true;
    if (response && response.number === number) {
      const asked = sent;
      sent = null;
      if (response.error) gridwhy.toast(response.error, "error");
      if (asked.action) [stale, tree] = [true, null]; // a refusal may mean that someone else changed the workspace
      if (response.go) {
        if (response.go.say) gridwhy.toast(response.go.say, "good");
        gridwhy.go(response.go.path, response.go.changes);
      }
      if (response.tree && !asked.action) {
        tree = response.tree;
        gridwhy.redraw(response.regions);
        document.title = response.title;
        if (response.poll) timer = setTimeout(() => refresh({ quietly: true }), POLL_MS);
      }
      document.getElementById("offline")?.remove();
      if (!sent && !stale && !actions.length) requestAnimationFrame(settled);
    }
    setTimeout(pump);
  }

  function settled() {
    if (sent || stale || actions.length) return;
    const title = document.querySelector("main h1")?.textContent, moved = shownPath !== null && shownPath !== path();
    if (moved || (shownTitle !== title && used && !used.control.isConnected)) scrollTo(0, 0);
    if (moved) document.querySelector("main").focus({ preventScroll: true });
    else if (used) keepFocus(used);
    if (!moved && used?.answers) reveal(used.answers);
    [shownPath, shownTitle, used] = [path(), title, null];
    for (const link of document.querySelectorAll(".top nav a")) {
      if (link.pathname === location.pathname) link.setAttribute("aria-current", "page");
      else link.removeAttribute("aria-current");
    }
    root.classList.remove("busy");
    announce("gridwhy:settled");
  }

  function remember(control) {
    const around = [];
    for (let part = control; (part = part.parentElement?.closest("main, .region, .card, .pager, .row")); ) around.push(part);
    used = { control, name: control.textContent, around, answers: control.closest("tbody") && answers().map((each) => each.textContent) };
  }

  const answers = () => [...document.querySelectorAll("main :is(.verdict, [role=status])")];

  // What a table's row opens may lie far from the table.
  function reveal(before) {
    const fresh = answers().find((each) => !before.includes(each.textContent)), box = fresh?.getBoundingClientRect();
    if (box && (box.top < 0 || box.bottom > innerHeight)) fresh.scrollIntoView();
  }

  // A redraw may remove the control that was used, or give its element to another. The focus then goes to its
  // namesake, or else to the nearest part of the page that is left.
  function keepFocus({ control, name, around }) {
    const lost = document.activeElement === document.body, part = around.find((each) => each.isConnected);
    if (!part || !(lost || (document.activeElement === control && control.textContent !== name))) return;
    const namesake = [...part.querySelectorAll("a, button:enabled")].find((other) => other.textContent === name);
    if (!namesake && !lost) return;
    if (!namesake) part.tabIndex = -1;
    (namesake ?? part).focus({ preventScroll: true });
  }

  // Dash calls nothing back when a request fails, so the failure is caught on its way.
  const plainFetch = window.fetch;
  window.fetch = async (url, options) => {
    const ours = String(url).includes("_dash-update-component") && options?.body?.startsWith('{"output":"response.data"');
    const response = await plainFetch(url, options).catch((error) => {
      if (ours) lost();
      throw error;
    });
    if (ours && !response.ok) lost();
    return response;
  };

  function lost() {
    if (sent?.action) gridwhy.toast("The server didn't answer, so that may not have been done. Check, then try again.", "error");
    else if (!document.getElementById("offline")) gridwhy.toast("The server can't be reached. Trying again…", "warning").id = "offline";
    sent = null;
    root.classList.remove("busy");
    timer = setTimeout(() => refresh({ quietly: true }), 1500);
  }

  function changed(changes, from = location.search) {
    const values = new URLSearchParams(from);
    for (const [name, value] of Object.entries(changes)) {
      if (name.endsWith("*")) [...values.keys()].filter((key) => key.startsWith(name.slice(0, -1))).forEach((key) => values.delete(key));
    }
    for (const [name, value] of Object.entries(changes)) {
      if (value === null) values.delete(name);
      else values.set(name, typeof value === "boolean" ? Number(value) : value);
    }
    return values.size ? `?${values}` : "";
  }

  function visit(address, replace) {
    const same = address === location.pathname + location.search;
    history[replace || same ? "replaceState" : "pushState"](null, "", address);
    refresh();
  }

  gridwhy.go = (to, changes, { replace = false } = {}) =>
    visit(to ? base + to.slice(1) + changed(changes, "") : location.pathname + changed(changes), replace);

  gridwhy.act = (action, fields) => {
    const wanted = JSON.stringify({ action, fields });
    if ([sent, ...actions].some((other) => JSON.stringify(other) === wanted)) return; // a double click
    document.querySelectorAll("#toasts .error").forEach((toast) => toast.remove());
    actions.push({ action, fields });
    root.classList.add("busy");
    pump();
  };

  gridwhy.toast = (text, tone) => {
    const toast = Object.assign(document.createElement("div"), { className: `notice ${tone}`, role: tone === "error" ? "alert" : "status" });
    const close = Object.assign(document.createElement("button"), { textContent: "×", ariaLabel: "Dismiss", onclick: () => toast.remove() });
    toast.append(Object.assign(document.createElement("div"), { textContent: text }), close);
    document.getElementById("toasts").append(toast);
    if (tone === "good") setTimeout(() => toast.remove(), 5000);
    return toast;
  };

  gridwhy.save = (name, content, type) => {
    const href = URL.createObjectURL(new Blob([content], { type }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };

  async function download(link) {
    link.ariaBusy = "true";
    try {
      const response = await fetch(link.href);
      if (!response.ok) return gridwhy.toast((await response.json()).error, "error");
      const header = response.headers.get("Content-Disposition");
      const name = /filename\*=UTF-8''(.+)/.exec(header) ?? /filename="?([^";]+)/.exec(header);
      gridwhy.save(decodeURIComponent(name[1]), await response.blob(), "application/octet-stream");
    } catch {
      gridwhy.toast("The download failed: the server didn't answer.", "error");
    } finally {
      link.ariaBusy = null;
    }
  }

  // A link that changes the present address gets its full target when it is about to be used.
  function aim(event) {
    const link = event.target.closest?.("a[href]");
    if (link?.dataset.set) link.href = location.pathname + changed(JSON.parse(link.dataset.set));
    if (link?.dataset.download) link.search = changed(JSON.parse(link.dataset.download));
    return link;
  }

  function setTheme(theme) {
    root.dataset.theme = theme;
    announce("gridwhy:theme");
  }

  document.addEventListener("pointerover", aim);
  document.addEventListener("focusin", aim);
  document.addEventListener("click", (event) => {
    const link = aim(event), button = event.target.closest("button");
    if (link ?? button) remember(link ?? button);
    if (link?.origin === location.origin && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      if (link.dataset.download) download(link);
      else visit(link.pathname + link.search);
    } else if (button?.dataset.action) {
      gridwhy.act(button.dataset.action, JSON.parse(button.dataset.values));
    } else if (button?.matches(".theme-switch")) {
      setTheme((localStorage.theme = root.dataset.theme === "dark" ? "light" : "dark"));
    } else if (button?.dataset.jump) {
      document.getElementById(button.dataset.jump).scrollIntoView();
      document.getElementById(button.dataset.jump).focus();
    } else if (button?.matches(".skip")) {
      document.querySelector("main").focus();
    }
  });
  document.addEventListener("submit", (event) => {
    event.preventDefault();
    const form = event.target, fields = {};
    for (const field of form.elements) {
      if (field.name) fields[field.name] = field.type === "checkbox" ? Number(field.checked) : field.value;
    }
    gridwhy.act(form.dataset.action, { ...fields, ...JSON.parse(form.dataset.values), ...JSON.parse(event.submitter?.dataset.values ?? "{}") });
  });
  addEventListener("popstate", () => refresh());

  const dark = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => setTheme(localStorage.theme ?? (dark.matches ? "dark" : "light"));
  dark.addEventListener("change", follow);
  follow();
  root.classList.add("busy");
  (window.dash_clientside ??= {}).gridwhy = { receive };
})();
