// Runs before Dash's scripts. Their stand-ins for old browsers replace these functions with slow ones in every browser,
// and Plotly calls them for each number and colour. So the browser's own are put back.
(() => {
  const { parseFloat: float, parseInt: integer } = window, { trim } = String.prototype;
  addEventListener("DOMContentLoaded", () => {
    Object.assign(window, { parseFloat: float, parseInt: integer });
    Object.assign(String.prototype, { trim });
  });
})();
