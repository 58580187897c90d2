// Keeps the linked plots in step with the selection. They are drawn one at a time, after the count
// and the table, so that the page stays quick.
"use strict";

Explorer.on("open", () => {
  const COLUMNS_OF_PLOTS = {
    sky: () => ["ra", "dec"],
    "period-amplitude": () => ["period", "amplitude"],
    "colour-magnitude": () => ["j_ks", "ks_mean"],
    histogram1: (state) => [state.histogram1],
    histogram2: (state) => [state.histogram2],
    custom: (state) => [state.x, state.y],
  };
  const section = Dom.byId("plots");
  const plots = new Map(Object.keys(COLUMNS_OF_PLOTS).map((key) => [key, new LinkedPlot(Dom.byId(`plot-${key}`))]));
  const drawnViews = new Map(); // What each plot shows now, so that it is not drawn twice.
  let selectedRows = [];
  let otherRows = [];
  let dataVersion = 0;
  let latestRound = 0;

  async function drawAll() {
    const round = ++latestRound;
    section.ariaBusy = "true";
    await Catalogue.need(["name", "var_type", ...Address.namesIn(Explorer.state.columns)]);
    await Dom.afterPaint();
    const Plotly = await Explorer.plotly();
    for (const [key, plot] of plots) {
      const names = COLUMNS_OF_PLOTS[key](Explorer.state);
      const view = JSON.stringify([names, Explorer.state.log, dataVersion, plot.area.clientWidth]);
      if (view === drawnViews.get(key)) continue;
      await Catalogue.need(names);
      await Dom.afterPaint();
      if (round !== latestRound) return;
      await plot.draw(Plotly, names, selectedRows, otherRows);
      drawnViews.set(key, view);
    }
    if (round === latestRound) section.ariaBusy = "false";
  }

  // The plots take the rows in the table's own order, in which they are read the quickest.
  function takeSelection({ isKept, isReordered }) {
    if (isReordered) return;
    selectedRows = Catalogue.rowsWhere(Catalogue.allRows(), isKept, 1);
    otherRows = Catalogue.rowsWhere(Catalogue.allRows(), isKept, 0);
    dataVersion++;
  }

  function setUpAxis(select) {
    const key = select.dataset.axis;
    const log = Dom.byId(`${select.id}-log`);
    select.append(...Controls.columnOptions(Explorer.columns.filter((column) => column.kind === "number")));
    select.onchange = () => Explorer.go({ [key]: select.value });
    log.onchange = () => Explorer.go({ log: Address.withName(Explorer.state.log, select.value, log.checked) });
    Explorer.on("state", () => {
      select.value = Explorer.state[key];
      log.checked = Address.namesIn(Explorer.state.log).includes(select.value);
    });
  }

  // A verdict may change a star's type or period. Most change neither, and need no drawing.
  function redrawIfMoved(data, changedNames) {
    const plotted = Object.values(COLUMNS_OF_PLOTS).flatMap((columnsOf) => columnsOf(Explorer.state));
    if (!["var_type", ...plotted].some((name) => changedNames.has(name))) return undefined;
    dataVersion++;
    return drawAll();
  }

  section.querySelectorAll("[data-axis]").forEach(setUpAxis);
  new ResizeObserver(() => dataVersion && drawAll().catch(Explorer.complain)).observe(section);
  Explorer.on("selection", takeSelection);
  Explorer.on("state", drawAll);
  Explorer.on("update", redrawIfMoved);
  Explorer.on("star", () => plots.forEach((plot) => plot.markOpenStar()));
});
