// Draws the server's components. A region does so itself, many times faster than Dash's renderer would one by one.
(() => {
  const { createElement: h, useLayoutEffect, useMemo, useState } = React;
  const shown = new Map(); // a region's id → how to replace its content

  // What keeps its place and its key is updated, not made anew: so charts survive, and a form about another thing doesn't.
  gridwhy.content = (node, place) => {
    if (Array.isArray(node)) return node.map(gridwhy.content);
    if (node === null || typeof node !== "object") return node;
    if (node.namespace === "gridwhy") return h(gridwhy[node.type], { ...node.props, key: place });
    const { children = null, ...props } = node.props;
    if (props.className === "region") return h(gridwhy.Region, { given: node.props, key: `${place} ${props.id.split("--")[0]}` });
    const key = props.id ?? (node.type === "Form" ? `${place} ${props["data-action"]} ${props["data-values"]}` : place);
    return h(node.type.toLowerCase(), { ...props, key }, gridwhy.content(children));
  };

  // It shows what it was last sent, until the region around it is drawn again and gives it something new.
  gridwhy.Region = ({ given }) => {
    const [sent, setSent] = useState(null), { id } = given;
    useLayoutEffect(() => {
      shown.set(id, (content) => setSent({ given, content }));
      return () => shown.delete(id);
    }, [given]);
    const content = sent?.given === given ? sent.content : given.children ?? null;
    return h("div", { id, className: "region" }, useMemo(() => gridwhy.content(content), [content]));
  };

  gridwhy.redraw = (regions) => ReactDOM.flushSync(() => Object.entries(regions).forEach(([id, content]) => shown.get(id)?.(content)));
})();
