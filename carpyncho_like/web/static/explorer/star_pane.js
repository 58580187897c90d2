// The frame around a star's page: its place in the selection, and the ways to the next one.
"use strict";

const StarPane = (() => {
  const STEPS_OF_KEYS = { ArrowLeft: -1, ArrowRight: +1 };

  // In a narrow window the pane lies above the table, and so out of sight.
  async function open(row, { replace = false } = {}) {
    await Explorer.go({ star: Catalogue.idAt(row) }, { replace });
    const pane = Dom.byId("star-pane");
    if (getComputedStyle(pane).position !== "sticky") pane.scrollIntoView();
  }

  function showPlace() {
    const place = Explorer.place();
    const count = Explorer.rows().length;
    const text = place < 0 ? "Not in the selection" : `Star ${Words.count(place + 1)} of ${Words.count(count)}`;
    Dom.byId("star-place").textContent = text;
    Dom.byId("previous-star").disabled = place <= 0;
    Dom.byId("next-star").disabled = place === count - 1;
  }

  function stepByKey(event) {
    const isTyping = event.target.matches("input:not([type=checkbox]), select, textarea");
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;
    if (!Object.hasOwn(STEPS_OF_KEYS, event.key) || isTyping || hasModifier || Explorer.state.star === null) return;
    event.preventDefault();
    Explorer.step(STEPS_OF_KEYS[event.key]);
  }

  Explorer.on("open", () => {
    Dom.byId("previous-star").onclick = () => Explorer.step(-1);
    Dom.byId("next-star").onclick = () => Explorer.step(+1);
    Dom.byId("close-star").onclick = () => Explorer.go({ star: null });
    // While reviewing, the vetting panel has the keys, and keeps them in order with the verdicts.
    if (!Explorer.isReviewing) document.addEventListener("keydown", stepByKey);
  });
  Explorer.on("state", showPlace);

  return { open };
})();
