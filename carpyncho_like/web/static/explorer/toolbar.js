// The search, the count with its messages, and the buttons that save the selection.
"use strict";

Explorer.on("open", () => {
  // While reviewing, a search may ask the server, so it waits for a pause in the typing.
  const SEARCH_DELAY_MS = Explorer.isReviewing ? 250 : 0;
  const search = Dom.byId("search");
  const radius = Dom.byId("radius");
  const queueOnly = Dom.byId("queue-only");
  const saveButtons = document.querySelectorAll("[data-save]");
  let found = null;

  function typed() {
    return { search: search.value, radius: radius.value };
  }

  function message(selectedCount) {
    if (Catalogue.rowCount() === 0 && !found) return "There are no variables here.";
    if (!found) return selectedCount === 0 ? "No stars match. Widen or clear the filters." : "";
    const hiddenCount = found.rows.length - selectedCount;
    const hidden = hiddenCount ? ` The filters hide ${Words.stars(hiddenCount)} that the search found.` : "";
    return found.message + hidden;
  }

  async function openBestMatch(event) {
    event.preventDefault();
    await Explorer.go(typed());
    if (found?.best === undefined) return;
    document.activeElement.blur(); // The keys now belong to the star.
    // A reviewer's search has already left the last star, so Back should lead to that one.
    await StarPane.open(found.best, { replace: Explorer.isReviewing });
  }

  async function save(button) {
    const text = button.textContent;
    button.textContent = "Saving…";
    button.disabled = true;
    await Download.save(button.dataset.save, Explorer.rows()).catch(Explorer.complain);
    button.textContent = text;
    button.disabled = Explorer.rows().length === 0;
  }

  Controls.followTyping(search, typed, SEARCH_DELAY_MS);
  Controls.followTyping(radius, typed, SEARCH_DELAY_MS);
  search.addEventListener("focus", () => Catalogue.need(Search.NAME_COLUMNS).catch(Explorer.complain));
  Dom.byId("search-form").onsubmit = openBestMatch;
  queueOnly.onchange = () => Explorer.go({ stars: queueOnly.checked ? "queue" : "all" });
  Dom.byId("clear").onclick = () => Explorer.go({ filters: {}, search: "", radius: Address.DEFAULTS.radius });
  for (const button of saveButtons) button.onclick = () => save(button);
  // A link to a part of the page would replace the state in the address.
  for (const button of document.querySelectorAll("[data-scroll-to]")) {
    button.onclick = () => Dom.byId(button.dataset.scrollTo).scrollIntoView();
  }

  Explorer.on("selection", (selected) => {
    const selectedCount = selected.rows.length;
    found = selected.found;
    Dom.byId("count").textContent = `${Words.count(selectedCount)} of ${Words.stars(Catalogue.rowCount())}`;
    Dom.byId("message").textContent = message(selectedCount);
    for (const button of saveButtons) button.disabled = selectedCount === 0;
  });

  Explorer.on("state", () => {
    const { state } = Explorer;
    Controls.showValue(search, state.search);
    Controls.showValue(radius, state.radius);
    queueOnly.checked = Selecting.isQueueOnly(state);
    queueOnly.disabled = state.search.trim() !== "";
  });
});
