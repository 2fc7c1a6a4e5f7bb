// When a session ends under an open page, the sign-in form comes over the page, so that nothing typed is lost.
(() => {
  const { gridwhy } = window;
  const dialog = Object.assign(document.createElement("dialog"), { className: "doorway", ariaLabel: "Sign in" });

  /** @param {Response} response @returns {Promise<boolean>} Whether it holds the form. */
  async function show(response) {
    const form = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("form.sign-in");
    if (!form) return false;
    const textContent = signedIn() ? "Your session has ended. The page stays as you left it." : "This server now has accounts.";
    const why = Object.assign(document.createElement("p"), { textContent });
    form.querySelector("h1")?.after(why);
    dialog.replaceChildren(form);
    const name = field("name");
    name.value ||= signedIn();
    if (!signedIn()) for (const said of document.querySelectorAll("#toasts .notice:not(.good)")) said.remove();
    document.body.append(dialog);
    dialog.close();
    dialog.showModal();
    (name.value ? field("password") : name).focus();
    return true;
  }

  /** @param {string} name */
  const field = (name) => /** @type {HTMLInputElement} */ (dialog.querySelector(`[name=${name}]`));
  const signedIn = () => document.querySelector(".account form a")?.textContent ?? "";
  const send = (/** @type {RequestInit} */ how) => fetch(new URL("sign-in", document.baseURI), { ...how, redirect: "manual" }).catch(() => null);

  // The first sign-in under a page loads it anew, to show who is signed in. What was typed is carried over.
  const TYPED = "gridwhy typed";
  const formFields = () => new Map([...document.forms].flatMap((form) =>
    /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("main input[type=text], main select")])
      .map((input) => /** @type {const} */ ([`${form.dataset.action} ${form.dataset.values} ${input.name}`, input]))));
  document.addEventListener("gridwhy:settled", () => {
    const typed = JSON.parse(sessionStorage.getItem(TYPED) ?? "{}");
    sessionStorage.removeItem(TYPED);
    for (const [key, input] of formFields()) if (key in typed) input.value = typed[key];
  }, { once: true });

  gridwhy.signIn = async () => {
    const response = !dialog.open && (await send({ method: "GET" }));
    if (response && !dialog.open) await show(response);
  };

  dialog.addEventListener("submit", async (event) => {
    event.preventDefault();
    const name = field("name").value, response = await send({ method: "POST", body: new URLSearchParams({ name, password: field("password").value }) });
    if (response?.type !== "opaqueredirect") {
      if (!(response && (await show(response)))) dialog.querySelector("p")?.replaceChildren("The server didn't answer. Try again.");
      return;
    }
    if (!signedIn()) sessionStorage.setItem(TYPED, JSON.stringify(Object.fromEntries([...formFields()].map(([key, { value }]) => [key, value]))));
    if (name.trim().toLowerCase() !== signedIn().toLowerCase()) return location.reload(); // the page was another's
    dialog.close();
    dialog.replaceChildren();
    document.dispatchEvent(new Event("gridwhy:signed-in"));
  });
})();
