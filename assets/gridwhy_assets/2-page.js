// What the page does by itself: messages, downloads, menus, and where the focus goes.
(() => {
  const { gridwhy } = window;
  /** @type {{control: HTMLElement, name: string | null, around: HTMLElement[], answers: (string | null)[] | null} | null} */
  let used = null;
  /** @type {{path?: string, title?: string | null}} */
  let shown = {};

  gridwhy.toast = (text, tone) => {
    const toast = Object.assign(document.createElement("div"), { className: `notice ${tone}`, role: tone === "error" ? "alert" : "status" });
    const close = Object.assign(document.createElement("button"), { textContent: "×", ariaLabel: "Dismiss", onclick: () => toast.remove() });
    toast.append(Object.assign(document.createElement("div"), { textContent: text }), close);
    document.getElementById("toasts")?.append(toast);
    if (tone === "good") setTimeout(() => toast.remove(), 5000);
    return toast;
  };

  // A callback on a timer may fail again and again.
  gridwhy.failed = (text) => {
    if (text && ![...document.querySelectorAll("#toasts .error > div")].some((said) => said.textContent === text)) gridwhy.toast(text, "error");
  };

  // Dash tells only the console of a callback whose request fails.
  /** @type {Record<number, string>} */
  const FAILURES = {
    413: "That is more than the 20 MB that a page can send at once, so it was not done.",
    500: "Something went wrong in gridwhy, not in your input. Its log has the details.",
  };
  new PerformanceObserver((seen) => {
    for (const sent of seen.getEntries()) if (sent instanceof PerformanceResourceTiming && sent.initiatorType === "fetch") gridwhy.failed(FAILURES[sent.responseStatus]);
  }).observe({ type: "resource" });

  gridwhy.refusal = (status) => {
    if (status === 401) gridwhy.signIn();
    return {
      401: document.querySelector(".account form") ? "You are signed out. What you typed is kept: sign in, and carry on." : "The password has changed. Reload the page to sign in again.",
      403: "The server refuses this address. Its scheme, name and port must be those given to --public-url.",
      429: "Too many wrong passwords have come from here. Wait a minute.",
    }[status];
  };

  gridwhy.save = (name, content, type) => {
    const href = URL.createObjectURL(new Blob([content], { type }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };

  gridwhy.download = async (link) => {
    link.ariaBusy = "true";
    try {
      const response = await fetch(link.href), header = response.headers.get("Content-Disposition") ?? "";
      const name = /filename\*=UTF-8''(.+)/.exec(header) ?? /filename="?([^";]+)/.exec(header);
      if (name) gridwhy.save(decodeURIComponent(name[1]), await response.blob(), "application/octet-stream");
      else gridwhy.toast(gridwhy.refusal(response.status) ?? (await response.json()).error, "error");
    } catch {
      gridwhy.toast("The download failed: the server didn't answer.", "error");
    } finally {
      link.ariaBusy = null;
    }
  };

  const answers = () => [...document.querySelectorAll("main :is(.verdict, [role=status])")];

  /** @param {HTMLElement} control */
  function remember(control) {
    /** @param {HTMLElement} part @returns {HTMLElement[]} */
    const around = (part) => {
      const next = part.parentElement?.closest("main, .region, .card, .pager, .row");
      return next instanceof HTMLElement ? [next, ...around(next)] : [];
    };
    used = { control, name: control.textContent, around: around(control), answers: control.closest("tbody") && answers().map((each) => each.textContent) };
  }

  /** What a table's row opens may lie far from the table. @param {(string | null)[]} before */
  function reveal(before) {
    const fresh = answers().find((each) => !before.includes(each.textContent)), box = fresh?.getBoundingClientRect();
    if (box && (box.top < 0 || box.bottom > innerHeight)) fresh?.scrollIntoView();
  }

  /**
   * A redraw may remove the control that was used, or give its element to another. The focus then goes to its
   * namesake, or else to the nearest part of the page that is left.
   * @param {NonNullable<typeof used>} control
   */
  function keepFocus({ control, name, around }) {
    const lost = document.activeElement === document.body, part = around.find((each) => each.isConnected);
    if (!part || !(lost || (document.activeElement === control && control.textContent !== name))) return;
    const namesake = [...part.querySelectorAll("a, button:enabled")].find((other) => other.textContent === name);
    if (namesake instanceof HTMLElement) namesake.focus({ preventScroll: true });
    else if (lost) Object.assign(part, { tabIndex: -1 }).focus({ preventScroll: true });
  }

  document.addEventListener("gridwhy:settled", () => {
    const title = document.querySelector("main h1")?.textContent, moved = shown.path && shown.path !== location.pathname;
    if (moved || (shown.title !== title && used && !used.control.isConnected)) scrollTo(0, 0);
    if (moved) document.querySelector("main")?.focus({ preventScroll: true });
    else if (used) keepFocus(used);
    if (!moved && used?.answers) reveal(used.answers);
    [shown, used] = [{ path: location.pathname, title }, null];
    for (const link of document.querySelector(".top nav")?.querySelectorAll("a") ?? []) link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
  });

  /** Opens or shuts a menu, and shuts the others. @param {unknown} pressed */
  function switchMenus(pressed) {
    for (const opener of document.querySelectorAll(".opens")) opener.ariaExpanded = String(opener === pressed && opener.ariaExpanded === "false");
  }
  document.addEventListener("keydown", ({ key }) => {
    const open = document.querySelector(".opens[aria-expanded=true]");
    if (key !== "Escape" || !(open instanceof HTMLElement)) return;
    switchMenus(null);
    open.focus();
  });

  document.addEventListener("click", ({ target }) => {
    const control = target instanceof Element && target.closest("a[href], button");
    switchMenus(control);
    if (!(control instanceof HTMLElement)) return;
    remember(control);
    if (control.matches("button[data-set]")) gridwhy.go(null, JSON.parse(control.dataset.set ?? "{}"));
    const goal = control.matches(".skip") ? document.querySelector("main") : document.getElementById(control.dataset.jump ?? "");
    if (control.dataset.jump) goal?.scrollIntoView();
    goal?.focus();
  });
})();
