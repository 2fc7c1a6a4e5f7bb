for (const element of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".plot"))) {
  const figure = JSON.parse(element.dataset.figure ?? "");
  figure.layout.dragmode = false;
  gridwhy.plot(element, figure).then(() => (element.dataset.drawn = "true"));
}
