// Makes each sheet's content fit it, in whatever font this computer has, and then draws the pictures.
(() => {
  const STEP = 0.02, PICTURES = 0.9, LEAST_PICTURES = 0.66, LEAST_TEXT = 0.2;

  for (const content of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".content"))) {
    const footer = /** @type {HTMLElement} */ (content.nextElementSibling);
    const plots = () => /** @type {NodeListOf<HTMLElement>} */ (content.querySelectorAll(".plot"));
    const overflows = () => content.getBoundingClientRect().bottom > footer.getBoundingClientRect().top - 6;
    /** @param {Iterable<HTMLElement>} elements @param {number} from @param {number} least */
    const shrink = (elements, from, least) => {
      for (let zoom = from; zoom >= least; zoom -= STEP) {
        for (const element of elements) element.style.zoom = String(zoom);
        if (!overflows()) return;
      }
    };
    shrink(plots(), PICTURES, LEAST_PICTURES);
    if (overflows()) content.querySelector(".spare")?.remove();
    shrink([content], 1, LEAST_TEXT);
    for (const element of plots()) {
      const figure = JSON.parse(element.dataset.figure ?? "");
      figure.layout.dragmode = false;
      gridwhy.plot(element, figure).then(() => (element.dataset.drawn = "true"));
    }
  }
})();
