// One linked plot: a histogram of one column, or one column against another. A dragged box becomes
// a filter, and a click opens the nearest star.
"use strict";

class LinkedPlot {
  static MARGIN_PX = { l: 58, r: 10, t: 6, b: 40 };
  static REACH_PX = 12;
  static CLICK_SLIP_PX = 4;
  // A histogram's axis leaves this much room above the selection's highest bin.
  static HEADROOM = 1.3;
  static CONFIG = { displayModeBar: false, doubleClick: false, showTips: false };

  constructor(figure) {
    this.area = figure.querySelector(".plot-area");
    this.canvas = Dom.make("div", { className: "plot-canvas" });
    this.ring = Dom.make("div", { className: "plot-ring", hidden: true });
    this.lack = Dom.make("p", { className: "plot-lack quiet" }, "Loading…");
    this.caption = Dom.make("p", { className: "plot-caption quiet" });
    this.area.append(this.canvas, this.ring, this.lack);
    figure.append(this.caption);
    this.axes = [];
    this.rows = [];
    this.summary = "";

    this.area.addEventListener("pointerdown", (event) => this.watchClick(event));
    this.area.addEventListener("pointermove", (event) => this.nameStarAt(event));
    this.area.addEventListener("pointerleave", () => (this.caption.textContent = this.summary));
  }

  async draw(Plotly, names, selectedRows, otherRows) {
    this.axes = names.map((name, place) => Axes.make(name, place === 1, selectedRows, otherRows));
    this.rows = Traces.rowsInView(this.axes, selectedRows);
    const othersInView = Traces.rowsInView(this.axes, otherRows);
    const isEmpty = this.rows.length + othersInView.length === 0;
    this.canvas.hidden = isEmpty;
    this.lack.textContent = isEmpty ? this.whyEmpty(selectedRows.length) : "";
    this.summary = isEmpty ? "" : this.summarise(selectedRows.length);
    this.caption.textContent = this.summary;
    this.markOpenStar();
    if (isEmpty) return;

    const traces = Traces.of(this.axes, this.rows, othersInView).map((trace) => ({ ...trace, hoverinfo: "skip" }));
    // Plotly lets a box be dragged only over a plot that has a trace of points.
    const boxCatcher = { type: "scatter", mode: "markers", x: [null], y: [null], hoverinfo: "none" };
    const isNew = !this.canvas.on;
    await Plotly.react(this.canvas, [...traces, boxCatcher], this.layout(traces), LinkedPlot.CONFIG);
    if (isNew) this.canvas.on("plotly_selected", (event) => this.filterByBox(event?.range));
  }

  whyEmpty(selectedCount) {
    if (selectedCount === 0) return "No star is selected.";
    const wanted = this.axes.map(({ column, isLog }) => (isLog ? `${column.name} above 0` : column.name));
    return `No selected star has ${wanted.join(" and ")}.`;
  }

  summarise(selectedCount) {
    const isMap = this.axes.length === 2 && this.rows.length > Traces.MOST_POINTS;
    const shown = Words.stars(this.rows.length) + (isMap ? ", by density" : "");
    const lackingCount = selectedCount - this.rows.length;
    return lackingCount ? `${shown}; ${Words.count(lackingCount)} with no value` : shown;
  }

  layout(traces) {
    const frame = (text) => ({
      title: { text, standoff: 6 },
      showline: true,
      mirror: true,
      linecolor: "#9aa3ad",
      showgrid: false,
      zeroline: false,
      ticks: "outside",
      ticklen: 3,
      tickangle: 0,
    });
    const logScale = (ticks) => ({ type: "log", tickvals: ticks, ticktext: ticks.map(String) });
    const axisLayout = (axis) => ({
      ...frame(Words.withUnit(axis.column)),
      ...(axis.isLog ? logScale(Axes.logTicks(axis)) : { type: "linear" }),
      range: axis.isReversed ? [axis.high, axis.low] : [axis.low, axis.high],
    });
    const countLayout = () => ({ ...frame("stars"), range: [0, Math.max(1, ...traces.at(-1).y) * LinkedPlot.HEADROOM] });
    const [x, y] = this.axes;
    return {
      width: this.area.clientWidth,
      height: this.area.clientHeight,
      margin: { ...LinkedPlot.MARGIN_PX, autoexpand: false },
      font: { family: "system-ui, sans-serif", size: 11 },
      xaxis: { ...axisLayout(x), nticks: 4 },
      yaxis: y ? axisLayout(y) : countLayout(),
      showlegend: false,
      hovermode: false,
      dragmode: "select",
      selectdirection: y ? "d" : "h",
      selections: [],
    };
  }

  filterByBox(box) {
    if (!box) return;
    const filters = { ...Explorer.state.filters };
    const [x, y] = this.axes;
    filters[x.column.name] = Axes.rangeFilter(x, box.x);
    if (y) filters[y.column.name] = Axes.rangeFilter(y, box.y);
    Explorer.go({ filters });
  }

  // Returns functions that give a row's distance from the area's left and top edges.
  pixelScales() {
    const { l, r, t, b } = LinkedPlot.MARGIN_PX;
    const width = this.area.clientWidth - l - r;
    const height = this.area.clientHeight - t - b;
    const along = (axis, row) => (axis.isReversed ? 1 - Axes.fraction(axis, row) : Axes.fraction(axis, row));
    const [x, y] = this.axes;
    return { left: (row) => l + along(x, row) * width, top: (row) => t + (1 - along(y, row)) * height };
  }

  // The selected star nearest to the pointer, if one is within reach.
  rowAt(event) {
    if (this.axes.length < 2) return undefined;
    const bounds = this.area.getBoundingClientRect();
    const pointerLeft = event.clientX - bounds.left;
    const pointerTop = event.clientY - bounds.top;
    const { left, top } = this.pixelScales();
    let nearest;
    let leastSquare = LinkedPlot.REACH_PX ** 2;
    for (const row of this.rows) {
      const square = (left(row) - pointerLeft) ** 2 + (top(row) - pointerTop) ** 2;
      if (square < leastSquare) {
        leastSquare = square;
        nearest = row;
      }
    }
    return nearest;
  }

  nameStarAt(event) {
    const row = event.buttons ? undefined : this.rowAt(event);
    this.area.classList.toggle("is-on-star", row !== undefined);
    const describe = () => `${Catalogue.valueAt("name", row)}, ${Catalogue.valueAt("var_type", row) ?? "no type"}`;
    this.caption.textContent = row === undefined ? this.summary : describe();
  }

  // Plotly covers the page while a button is down, so the release is heard on the document.
  watchClick(press) {
    document.activeElement.blur(); // Plotly would leave the focus, and so the keys, in a field.
    const openStar = (release) => {
      const slipPx = Math.hypot(release.clientX - press.clientX, release.clientY - press.clientY);
      const row = slipPx <= LinkedPlot.CLICK_SLIP_PX ? this.rowAt(press) : undefined;
      if (row !== undefined) StarPane.open(row);
    };
    if (press.button === 0) document.addEventListener("pointerup", openStar, { once: true });
  }

  markOpenStar() {
    const row = Catalogue.rowOf(Explorer.state.star);
    this.ring.hidden = row < 0 || this.axes.length < 2 || Traces.rowsInView(this.axes, [row]).length === 0;
    if (this.ring.hidden) return;
    const { left, top } = this.pixelScales();
    this.ring.style.left = `${left(row)}px`;
    this.ring.style.top = `${top(row)}px`;
  }
}
