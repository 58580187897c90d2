// Binds the keys and the panel's buttons to the actions.
"use strict";

(() => {
  const typeField = Dom.byId("vetting-type");
  const noteField = Dom.byId("vetting-note");
  // These take letters and arrows for themselves.
  const FIELDS = "input:not([type=checkbox], [type=button]), select, textarea";
  const ACTIONS = {
    a: () => Actions.judge("accept"),
    r: () => Actions.judge("reject"),
    b: () => Actions.judge("accept", "RRab"),
    c: () => Actions.judge("accept", "RRc"),
    d: () => Actions.judge("accept", "RRd"),
    u: Actions.undo,
    n: () => noteField.focus(),
    t: () => typeField.focus(),
    p: () => Dom.byId("refold-period").select(),
    x: () => document.querySelector("#saving-problems button")?.focus(),
    arrowleft: () => Explorer.step(-1),
    arrowright: () => Explorer.step(+1),
  };

  function attempt(action) {
    try {
      action();
    } catch (error) {
      Panel.say(`Not saved: ${error.message}`);
    }
  }

  // Keys that come while the page is still opening wait for it, in order.
  function act(action) {
    Explorer.ready.then(() => attempt(action));
  }

  // Escape leaves any field, and Enter the panel's own, so that the next key is an action again.
  function keyInField(event) {
    const isDone = event.key === "Enter" && !event.isComposing && [typeField, noteField].includes(event.target);
    if (isDone) event.preventDefault();
    if (isDone && event.target === noteField) act(Actions.saveNote);
    if (isDone || event.key === "Escape") event.target.blur();
  }

  document.addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    if (event.target.matches?.(FIELDS)) {
      keyInField(event);
    } else if (Object.hasOwn(ACTIONS, key) && !(event.ctrlKey || event.metaKey || event.altKey)) {
      event.preventDefault();
      // A key that is held down may leaf through the stars, but must not judge them.
      if (!event.repeat || key.startsWith("arrow")) act(ACTIONS[key]);
    }
  });

  // After a type is chosen with the mouse, the next key is an action too.
  let isPointing = false;
  typeField.addEventListener("pointerdown", () => (isPointing = true));
  typeField.addEventListener("blur", () => (isPointing = false));
  typeField.addEventListener("change", () => isPointing && typeField.blur());

  for (const button of document.querySelectorAll("#vetting [data-key]")) {
    button.addEventListener("click", () => act(ACTIONS[button.dataset.key.toLowerCase()]));
  }
  Dom.byId("vetting-save-note").addEventListener("click", () => act(Actions.saveNote));
})();
