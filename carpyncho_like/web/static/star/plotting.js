// What the plots of a star's page share. Plotly reads text as HTML, so it never gets a user's.
"use strict";

const StarPlotting = (() => {
  // Those of plots/style.py.
  const COLOURS = { blue: "#0072B2", orange: "#E69F00", green: "#009E73", red: "#D55E00", ink: "#1b1f24" };
  const BAND_COLOURS = new Map([["J", COLOURS.orange], ["H", COLOURS.green]]);
  const DOUBLE_CLICK_MS = 300;
  // More points than this get smaller dots.
  const CROWDED_POINTS = 1000;
  // The room above and below the kept points, as a share of their range.
  const MAG_MARGIN = 0.12;
  const isTouchScreen = matchMedia("(pointer: coarse)").matches;

  const wholeRanges = new WeakMap();
  const resizer = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      const width = target.clientWidth;
      if (width > 0 && width !== target.layout.width) Plotly.relayout(target, { width, height: target.clientHeight });
    }
  });

  function config() {
    const reset = { name: "reset", title: "Reset axes", icon: Plotly.Icons.home, click: resetZoom };
    return {
      displaylogo: false,
      displayModeBar: true,
      showTips: false,
      doubleClick: false,
      doubleClickDelay: DOUBLE_CLICK_MS,
      modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", reset, "toImage"]],
    };
  }

  // Plotly's own reset would go back to the ranges of the first star that the plot has shown.
  function resetZoom(element) {
    const { x, y } = wholeRanges.get(element);
    Plotly.relayout(element, { "xaxis.range": [...x], "yaxis.range": [...y] });
  }

  function isZoomed(element) {
    const { x, y } = wholeRanges.get(element);
    return String([x, y]) !== String([element.layout.xaxis.range, element.layout.yaxis.range]);
  }

  function bandColour(band) {
    return BAND_COLOURS.get(band.name) ?? COLOURS.blue;
  }

  function axis(title, more) {
    const line = { showline: true, mirror: true, linecolor: "#9aa3ad", ticks: "inside", zeroline: false };
    return { title: { text: title, standoff: 6 }, gridcolor: "#eef1f4", ...line, ...more };
  }

  // The brightest is at the top. Clipped points may lie outside, or they would squash the curve.
  function magAxis(points) {
    const kept = points.filter((point) => !point.isClipped);
    const shown = kept.length ? kept : points;
    const brightest = Math.min(...shown.map((point) => point.mag));
    const faintest = Math.max(...shown.map((point) => point.mag));
    const smallestErr = Math.min(...shown.map((point) => point.err));
    const margin = MAG_MARGIN * (faintest - brightest) + 2 * smallestErr;
    return axis("Magnitude", { range: [faintest + margin, brightest - margin] });
  }

  // The kept points as dots, and the clipped ones as crosses. Each point needs an `x`.
  function pointTraces(points, band, xFormat) {
    const trace = (name, chosen, marker) => ({
      name,
      mode: "markers",
      x: chosen.map((point) => point.x),
      y: chosen.map((point) => point.mag),
      customdata: chosen.map((point) => point.err),
      error_y: { array: chosen.map((point) => point.err), width: 0, thickness: 1, color: "#b9c2cb" },
      marker,
      hovertemplate: `%{x:${xFormat}}<br>%{y:.3f} ± %{customdata:.3f} mag<extra></extra>`,
    });
    const dot = { size: points.length > CROWDED_POINTS ? 3 : 5, color: bandColour(band) };
    const cross = { size: 6, symbol: "x-thin", line: { width: 1.3, color: COLOURS.red } };
    return [
      trace("Points", points.filter((point) => !point.isClipped), dot),
      trace("Clipped", points.filter((point) => point.isClipped), cross),
    ];
  }

  // Draws at once, so Plotly must have been loaded. `listeners` are attached at the first drawing.
  function draw(element, traces, layout, listeners = {}) {
    const isNew = !element.layout;
    wholeRanges.set(element, { x: [...layout.xaxis.range], y: [...layout.yaxis.range] });
    const shared = {
      width: element.clientWidth,
      height: element.clientHeight,
      margin: { l: 56, r: 8, t: 24, b: 38 },
      font: { family: "system-ui, sans-serif", size: 12, color: COLOURS.ink },
      showlegend: false,
      // A finger must be able to scroll the page. The zoom button turns dragging on.
      dragmode: element.layout?.dragmode ?? (isTouchScreen ? false : "zoom"),
    };
    Plotly.react(element, traces, { ...shared, ...layout }, isNew ? config() : undefined);
    if (!isNew) return;
    resizer.observe(element);
    element.on("plotly_doubleclick", () => resetZoom(element));
    for (const [event, listener] of Object.entries(listeners)) element.on(event, listener);
  }

  // Draws again, and leaves the zoom as it is.
  function redraw(element, traces, changes = {}) {
    Plotly.react(element, traces, { ...element.layout, ...changes });
  }

  // The ends of the x axis as it is zoomed now, the lower first.
  function xRange(element) {
    return [...element.layout.xaxis.range].sort((a, b) => a - b);
  }

  return { COLOURS, DOUBLE_CLICK_MS, bandColour, axis, magAxis, pointTraces, draw, redraw, isZoomed, xRange };
})();
