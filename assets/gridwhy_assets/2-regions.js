// Hands Dash the regions that the server has drawn again.
(() => {
  const { gridwhy } = window;
  /** @type {Map<string, () => unknown>} By region: gives its content to the callback that asks for it. */
  const offered = new Map();

  /** @param {any} node @returns {boolean} Whether a callback could name anything in it, other than a region. */
  const named = (node) =>
    Array.isArray(node) ? node.some(named) : Boolean(node?.props && ((node.props.id && !node.props.id.region) || named(node.props.children)));

  // Dash fires the callbacks of new components only when a callback brings them. Other content goes the quicker way.
  gridwhy.redraw = (regions) =>
    Promise.all(
      Object.entries(regions).map(([region, drawn]) => {
        const old = dash_component_api.getLayout({ region })?.props;
        if (!old) return null;
        const children = gridwhy.sharing(drawn, old.children);
        if (children === old.children) return null;
        if (!named(children) && !named(old.children)) return dash_clientside.set_props({ region }, { children });
        return new Promise((taken) => {
          offered.set(region, () => {
            setTimeout(taken);
            return children;
          });
          setTimeout(taken, 1000); // the region may leave the page first
          dash_clientside.set_props({ region }, { "data-drawn": performance.now() });
        });
      }),
    );

  /** @param {unknown} _ @param {{region: string}} id */
  gridwhy.content = (_, { region }) => {
    const offer = offered.get(region);
    offered.delete(region);
    return offer ? offer() : dash_clientside.no_update;
  };

  // Dash looks for the page's own clientside callbacks here.
  window.dash_clientside = Object.assign(window.dash_clientside ?? {}, { gridwhy });
})();
