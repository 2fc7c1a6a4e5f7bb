// Keeps the page in step with its address, and sends actions. Dash Pages opens each page; from then on its regions are
// asked for here, one request at a time.
(() => {
  const { gridwhy } = window;
  const root = document.documentElement, base = new URL(document.baseURI).pathname;
  const POLL_MS = { job: 250, elsewhere: 1000, lost: 1500, live: 2000, idle: 5000 };
  // A region that follows the workspace waits so many times as long as it took to draw: many open pages then leave the server time.
  const LIVE_REST = 40, LONGEST_REST_MS = 20000, TYPING_MS = 3000, AWAY_MS = 60000;
  const SILENT_MS = 15000; // a follower that has said nothing for so long, while its job moves on, has been killed
  /** @type {Action[]} */
  const actions = [];
  /** @type {Action | {action?: undefined} | null} */
  let sent = null;
  /** @type {Action | null} A form whose fields are to be filled in again, as its action was refused. */
  let refused = null;
  /** @type {{tree?: string, opened?: string, opening?: string, running?: string, followed?: string | null, step?: unknown}} */
  const now = { opening: location.pathname };
  let stale = false, timer = 0, heard = 0, missed = false;
  let asked = false; // whether the visitor did something that the page doesn't show yet
  let typed = 0, pointed = 0, pressed = false, restUntil = 0;
  document.addEventListener("input", () => (typed = Date.now()), true);
  for (const use of ["pointerdown", "pointerup", "pointercancel"]) document.addEventListener(use, () => ([pressed, pointed] = [use === "pointerdown", Date.now()]), true);
  const holding = () => Boolean(pressed || document.activeElement?.matches("select") || String(getSelection()));

  /** Whether a change that the visitor didn't ask for would be in the way, or come too soon after the last. */
  const occupied = () => Date.now() < Math.max(typed + TYPING_MS, restUntil) || (Date.now() < pointed + AWAY_MS && holding());

  const path = () => `/${location.pathname.slice(base.length)}`;
  const query = () => Object.fromEntries(new URLSearchParams(location.search));

  function refresh({ quietly = false } = {}) {
    stale = true;
    asked ||= !quietly;
    if (!quietly) root.classList.add("busy");
    pump();
  }

  /** @param {number} wait */
  function lookAgain(wait) {
    clearTimeout(timer);
    timer = setTimeout(() => (document.hidden ? lookAgain(POLL_MS.job) : now.opening ? stillOpening() : refresh({ quietly: true })), wait);
  }

  /** @param {object} request @returns {Promise<Answer | null>} Null if there is none, which has then been said. */
  async function ask(request) {
    const body = JSON.stringify({ ...request, path: path(), query: query(), search: location.search });
    const response = await fetch(new URL(`${base}regions`, location.origin), { method: "POST", headers: { "Content-Type": "application/json" }, body }).catch(() => null);
    const answer = response?.ok ? await response.json().catch(() => null) : null;
    const why = gridwhy.refusal(response?.status ?? 0), acting = "action" in request;
    if (answer || why) document.getElementById("offline")?.remove();
    if (answer) {
      document.dispatchEvent(new Event("gridwhy:answered"));
      return answer;
    }
    if (acting) gridwhy.toast(why ? `That was not done. ${why}` : "The server didn't answer, so that may not have been done. Check, then try again.", "error");
    else if (!document.getElementById("offline")) gridwhy.toast(why ?? "The server can't be reached. Trying again…", "warning").id = "offline";
    root.classList.remove("busy");
    if (response?.status !== 401) lookAgain(POLL_MS.lost); // or the browser would keep asking for the password
    return null;
  }

  document.addEventListener("gridwhy:signed-in", () => lookAgain(0));

  // Dash Pages says nothing when it can't open a page, and doesn't try again.
  async function stillOpening() {
    if (!(await ask({ ping: true }))) missed = true;
    else if (now.opening && missed) location.reload();
    else lookAgain(POLL_MS.lost);
  }

  async function pump() {
    if (sent || now.opening || !(stale || actions.length)) return;
    clearTimeout(timer);
    const action = actions.shift(), { opened } = now;
    [sent, stale] = [action ?? {}, Boolean(action)];
    const whole = !now.tree, { tree } = now, polling = !(asked || action);
    asked = Boolean(action);
    const began = Date.now(), answer = await ask(action ?? { tree, polling, occupied: polling && occupied() });
    if (polling && answer?.live && Object.keys(answer.regions ?? {}).length) restUntil = Date.now() + Math.min(LIVE_REST * (Date.now() - began), LONGEST_REST_MS);
    if (!answer) [stale, now.followed, asked] = [false, null, asked || !(polling || action)];
    else if (action) acted(action, answer);
    else if (opened === now.opened && !now.opening && (whole || now.tree)) await show(answer);
    sent = null;
    if (answer) settle();
    pump();
  }

  /** @param {Action} action @param {Answer} answer */
  function acted(action, { error, go }) {
    now.tree = undefined; // even a refusal may mean that someone else has changed the workspace
    refused = error ? action : null;
    if (error) gridwhy.toast(error, "error");
    if (go?.say) gridwhy.toast(go.say, "good");
    if (go) gridwhy.go(go.path, go.changes);
  }

  /** @param {Answer} answer */
  async function show({ error, tree, regions = {}, running = [], poll, live, follow }) {
    if (error) return void gridwhy.toast(error, "error");
    now.tree = tree;
    const moved = JSON.stringify(running) !== (now.running ?? "[]");
    if (moved) dash_clientside.set_props("running", { children: running });
    if (follow && (follow !== now.followed || (moved && Date.now() - heard > SILENT_MS))) {
      heard = Date.now();
      dash_clientside.set_props("follow", { data: { key: follow, at: heard } });
    } else if (!follow && now.followed) dash_clientside.set_props("unfollow", { data: Date.now() });
    [now.running, now.followed] = [JSON.stringify(running), follow];
    lookAgain(poll && !follow ? POLL_MS.job : running.length ? POLL_MS.elsewhere : live ? POLL_MS.live : POLL_MS.idle);
    await gridwhy.redraw(regions);
  }

  function settle() {
    const waiting = () => sent || stale || actions.length || now.opening || !root.classList.contains("busy");
    if (waiting()) return;
    requestAnimationFrame(() => {
      if (waiting()) return;
      if (refused) fillIn(refused);
      refused = null;
      root.classList.remove("busy");
      document.dispatchEvent(new Event("gridwhy:settled"));
    });
  }

  /** @param {string | undefined} action */
  const formsOf = (action) => [...document.forms].filter((form) => form.dataset.action === action);
  /** @param {HTMLFormElement | undefined} form */
  const fieldsOf = (form) => /** @type {HTMLInputElement[]} */ ([...(form?.elements ?? [])]).filter((field) => field.name);

  /** The form may have been made anew, about what the other person left. @param {Action} action */
  function fillIn({ action, fields, form }) {
    for (const field of fieldsOf(formsOf(action)[form ?? -1]).filter(({ name }) => name in fields)) {
      if (field.type === "checkbox") field.checked = Boolean(fields[field.name]);
      else field.value = String(fields[field.name]);
    }
  }

  // Dash Pages wraps each page in this. The address may have moved on while it was drawn.
  gridwhy.Page = function Page({ children, answer, at, ...drawn }) {
    React.useLayoutEffect(() => root.classList.remove("starting"), []);
    React.useEffect(() => {
      Object.assign(now, { opened: at, opening: undefined });
      missed = false;
      show(answer);
      asked = stale = drawn.path !== path() || JSON.stringify(Object.entries(drawn.query).sort()) !== JSON.stringify(Object.entries(query()).sort());
      root.classList.add("busy");
      settle();
      pump();
    }, [at]);
    return children;
  };

  // The background callback that follows a job calls these: at each step, and when it stops following.
  gridwhy.stepped = () => {
    heard = Date.now();
    refresh({ quietly: true });
  };
  gridwhy.followed = () => {
    now.followed = null;
    refresh({ quietly: true });
  };

  /** @param {Changes} changes */
  function changed(changes, from = location.search) {
    const values = new URLSearchParams(from);
    for (const name of Object.keys(changes).filter((key) => key.endsWith("*"))) {
      for (const key of [...values.keys()]) if (key.startsWith(name.slice(0, -1))) values.delete(key);
    }
    for (const [name, value] of Object.entries(changes)) {
      if (value === null) values.delete(name);
      else values.set(name, String(typeof value === "boolean" ? Number(value) : value));
    }
    return values.size ? `?${values}` : "";
  }

  /** Changes with the same `step` are one entry in the history. @param {string} address @param {unknown} [step] */
  function visit(address, step) {
    const same = address === location.pathname + location.search, from = location.pathname;
    history[same || (step && step === now.step) ? "replaceState" : "pushState"](null, "", address);
    if (!same) now.step = step;
    if (location.pathname === from) refresh();
    else dispatchEvent(new PopStateEvent("popstate")); // which Dash Pages listens for
  }

  let openPath = location.pathname;
  addEventListener("popstate", () => {
    now.step = undefined;
    if (location.pathname === openPath) return refresh();
    now.opening = openPath = location.pathname;
    root.classList.add("busy");
    lookAgain(POLL_MS.lost);
  });
  document.addEventListener("gridwhy:settled", () => (openPath = location.pathname)); // a dcc.Link tells only Dash

  gridwhy.go = (to, changes, step) => visit(to ? base + to.slice(1) + changed(changes, "") : location.pathname + changed(changes), step);

  gridwhy.act = (action, fields, form) => {
    const wanted = { action, fields, form };
    if ([sent, ...actions].some((other) => JSON.stringify(other) === JSON.stringify(wanted))) return; // a double click
    for (const toast of document.querySelectorAll("#toasts .error")) toast.remove();
    actions.push(wanted);
    root.classList.add("busy");
    pump();
  };

  /** A link that changes the present address gets its full target when it is about to be used. @param {Event} event */
  function aim({ target }) {
    const link = target instanceof Element ? target.closest("a") : null;
    if (link?.dataset.set) link.href = location.pathname + changed(JSON.parse(link.dataset.set));
    if (link?.dataset.download) link.search = changed(JSON.parse(link.dataset.download));
    return link;
  }

  /** Our links start from the page's base. A stock link to "?bay=2" or "#end" means this page. @param {Event} event */
  function rebase({ target }) {
    const mark = document.querySelector("base");
    if (!(mark && target instanceof Element && target.closest("a[href^='?'], a[href^='#']"))) return;
    mark.href = location.href;
    setTimeout(() => (mark.href = base));
  }

  for (const use of ["click", "auxclick"]) document.addEventListener(use, rebase, true);
  document.addEventListener("pointerover", aim);
  document.addEventListener("focusin", aim);
  document.addEventListener("click", (event) => {
    const link = aim(event), button = event.target instanceof Element ? event.target.closest("button") : null;
    if (button?.dataset.action) gridwhy.act(button.dataset.action, JSON.parse(button.dataset.values ?? "{}"));
    if (!(link?.dataset.set || link?.dataset.download || link?.getAttribute("href")?.startsWith("./"))) return; // not one of ours
    if (link.target || link.download || link.hash) return;
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (link.dataset.download) return void gridwhy.download(link);
    if (link.closest(".top") || link.href === location.href) now.tree = undefined; // draw it all again, from the workspace
    visit(link.pathname + link.search);
  });
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (!(form instanceof HTMLFormElement && form.dataset.action)) return;
    event.preventDefault();
    const typed = fieldsOf(form).map((field) => [field.name, field.type === "checkbox" ? Number(field.checked) : field.value]);
    const given = [form, event.submitter].map((part) => JSON.parse(part?.dataset.values ?? "{}"));
    gridwhy.act(form.dataset.action, Object.assign(Object.fromEntries(typed), ...given), formsOf(form.dataset.action).indexOf(form));
  });
  root.classList.add("busy", "starting");
})();
