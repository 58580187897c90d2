// Controls that several parts of the page share.
"use strict";

const Controls = (() => {
  // Follows each key, but leaves one entry in the browser's history for the whole edit.
  function followTyping(input, changes, delayMs = 0) {
    let isEditing = false;
    let timer = null;

    function apply() {
      clearTimeout(timer);
      timer = null;
      const hashBefore = Address.hashOf(Explorer.state);
      Explorer.go(changes(), { replace: isEditing });
      isEditing ||= Address.hashOf(Explorer.state) !== hashBefore;
    }

    input.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(apply, delayMs);
    });
    input.addEventListener("change", () => {
      if (timer !== null) apply();
      isEditing = false;
    });
    window.addEventListener("popstate", () => {
      isEditing = false;
      input.blur(); // So that it shows the restored value.
    });
  }

  // Leaves alone what is being typed.
  function showValue(input, value) {
    if (input !== document.activeElement) input.value = value ?? "";
  }

  function checkbox(text, onChange) {
    const input = Dom.make("input", { type: "checkbox", onchange: () => onChange(input.checked) });
    return { input, label: Dom.make("label", { className: "check" }, input, text) };
  }

  function columnOptions(columns) {
    const sorted = [...columns].sort((first, second) => first.name.localeCompare(second.name));
    return sorted.map((column) =>
      Dom.make("option", { value: column.name, title: column.description }, Words.withUnit(column)),
    );
  }

  return { followTyping, showValue, checkbox, columnOptions };
})();
