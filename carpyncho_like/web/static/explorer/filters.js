// The filters' controls: a range for numbers, choices for labels, and a part of the text for the rest.
"use strict";

Explorer.on("open", () => {
  const ALWAYS_SHOWN = ["var_type", "verdict", "is_new", "tile", "period", "amplitude", "ks_mean", "probability"];
  // These are offered even if no star has them yet.
  const USUAL_CHOICES = { verdict: ["accepted", "rejected", null], is_new: ["true", "false"] };
  const cards = new Map(); // By column: {element, show(filter)}.

  function withFilter(column, filter) {
    return { filters: { ...Explorer.state.filters, [column.name]: filter } };
  }

  function rangeControls(column) {
    const inputs = {};
    const typed = () => withFilter(column, { min: inputs.min.value || null, max: inputs.max.value || null });
    for (const end of ["min", "max"]) {
      inputs[end] = Dom.make("input", { type: "number", step: "any", placeholder: end, ariaLabel: `${column.name} ${end}` });
      Controls.followTyping(inputs[end], typed);
    }
    return {
      element: Dom.make("div", { className: "range" }, inputs.min, "–", inputs.max),
      show(filter) {
        Controls.showValue(inputs.min, filter?.min);
        Controls.showValue(inputs.max, filter?.max);
      },
    };
  }

  function textControls(column) {
    const input = Dom.make("input", { type: "search", placeholder: "contains", ariaLabel: `${column.name} contains` });
    Controls.followTyping(input, () => withFilter(column, { has: input.value || null }));
    return { element: input, show: (filter) => Controls.showValue(input, filter?.has) };
  }

  function selectedCounts({ labels, values }) {
    const counts = new Uint32Array(labels.length);
    const rows = Explorer.rows();
    for (let index = 0; index < rows.length; index++) counts[values[rows[index]]]++;
    return new Map(labels.map((label, code) => [label, counts[code]]));
  }

  function choiceControls(column) {
    const element = Dom.make("div", { className: "choices" });
    const boxes = new Map();

    // In the address, empty text stands for a missing value.
    function choose() {
      const chosen = [...boxes].filter(([, box]) => box.input.checked).map(([label]) => label ?? "");
      Explorer.go(withFilter(column, { is: chosen }));
    }

    function addBox(label) {
      const box = Controls.checkbox(Words.choice(column, label), choose);
      box.count = Dom.make("span", { className: "quiet", ariaHidden: "true" });
      if (column.name === "var_type") box.input.after(Colours.swatch(label));
      box.label.append(box.count);
      element.append(box.label);
      boxes.set(label, box);
    }

    async function show(filter) {
      await Catalogue.need([column.name]);
      const chosen = (filter?.is ?? []).map((label) => label || null);
      const missing = column.values.includes(0) ? [null] : [];
      for (const label of [...(USUAL_CHOICES[column.name] ?? []), ...column.labels.slice(1), ...missing, ...chosen]) {
        if (!boxes.has(label)) addBox(label);
      }
      const counts = selectedCounts(column);
      for (const [label, box] of boxes) {
        box.input.checked = chosen.includes(label);
        box.count.textContent = counts.get(label) ? Words.count(counts.get(label)) : "";
      }
    }

    return { element, show };
  }

  function addCard(name) {
    const column = Catalogue.columns.get(name);
    const controls = { number: rangeControls, text: textControls, choice: choiceControls }[column.kind](column);
    const clear = Dom.make("button", { type: "button", className: "link", ariaLabel: `Clear ${name}` }, "clear");
    clear.onclick = () => Explorer.go(withFilter(column, null));
    const legend = Dom.make("legend", { title: column.description }, Words.title(column));
    const element = Dom.make("fieldset", { className: `filter ${column.kind}` }, legend, controls.element, clear);
    // A column is fetched as soon as someone turns to its filter.
    element.addEventListener("focusin", () => Catalogue.need([name]).catch(Explorer.complain));
    Dom.byId("filter-cards").append(element);
    cards.set(name, {
      element,
      show(filter) {
        element.classList.toggle("is-active", filter !== undefined);
        return controls.show(filter);
      },
    });
  }

  function showAll() {
    const { filters } = Explorer.state;
    for (const name of [...ALWAYS_SHOWN, ...Object.keys(filters)]) {
      if (!cards.has(name)) addCard(name);
    }
    return Promise.all([...cards].map(([name, card]) => card.show(filters[name])));
  }

  const adding = Dom.byId("add-filter");
  adding.append(...Controls.columnOptions(Explorer.columns));
  adding.onchange = async () => {
    const name = adding.value;
    adding.value = "";
    if (!cards.has(name)) addCard(name);
    await showAll().catch(Explorer.complain);
    cards.get(name).element.querySelector("input")?.focus();
  };
  Explorer.on("selection", showAll);
  Explorer.on("update", showAll);
});
