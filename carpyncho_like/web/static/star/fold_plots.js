// The folded curve of each band, over two cycles, with its model.
"use strict";

const StarFolds = (() => {
  const CYCLES = 2;
  const MODEL_STEPS_PER_CYCLE = 150;
  const MODEL_PHASES = Array.from({ length: CYCLES * MODEL_STEPS_PER_CYCLE + 1 }, (_, i) => i / MODEL_STEPS_PER_CYCLE);
  // A curve with more points than this gives each to one of the cycles only.
  const MAX_REPEATED_POINTS = 500;
  const MODEL_NAMES = {
    shapes: "the fitted RRab shape",
    series: "the fitted Fourier series",
    predicted: "the curve that the Ks fit predicts",
    trial: "a Fourier series at the trial period",
  };

  // A fold is {period, epoch, modelOf}. That on the catalogue's period has the pipeline's models.
  function foldOn(star, period) {
    if (period === star.row.period) return { period, epoch: star.epoch, modelOf: (band) => band.model };
    const start = star.studied.points[0].time;
    const first = StarSeries.fit(star.studied.visits, period, start);
    const epoch = first ? start + period * StarSeries.faintestPhase(first) : start;
    return { period, epoch, modelOf: (band) => StarSeries.fit(band.visits, period, epoch) };
  }

  function foldedPoints(points, { period, epoch }) {
    const folded = points.map((point) => ({ ...point, x: StarCurves.phaseOf(point.time, period, epoch) }));
    if (points.length > MAX_REPEATED_POINTS) return folded.map((point, i) => ({ ...point, x: point.x + (i % CYCLES) }));
    return folded.concat(folded.map((point) => ({ ...point, x: point.x + 1 })));
  }

  function modelTrace(model) {
    const phases = model ? MODEL_PHASES : [];
    const line = { color: StarPlotting.COLOURS.ink, width: 1.6 };
    const mags = phases.map((phase) => StarSeries.magAt(model, phase));
    return { name: "Model", mode: "lines", x: phases, y: mags, line, hoverinfo: "skip" };
  }

  function note(band, shownCount, model) {
    const clippedCount = band.points.filter((point) => point.isClipped).length;
    let text = StarWords.count(band.points.length, "point");
    if (shownCount < band.points.length) text = `${shownCount.toLocaleString("en")} of ${text}`;
    if (clippedCount) text += `, ${clippedCount} clipped (×)`;
    return model ? `${text}; the line is ${MODEL_NAMES[model.kind]}.` : `${text}; too few for a model.`;
  }

  // Makes room for each band. Plots are kept from star to star, since a new one is slow to make.
  function prepare(bandCount) {
    const folds = Dom.byId("star-folds");
    while (folds.children.length < bandCount) {
      folds.append(Dom.make("figure", {}, Dom.make("figcaption"), Dom.make("div", { className: "star-plot" })));
    }
    [...folds.children].forEach((figure, place) => {
      figure.hidden = place >= bandCount;
      figure.ariaBusy = true;
    });
  }

  function draw(place, band, fold) {
    const figure = Dom.byId("star-folds").children[place];
    const [caption, plot] = figure.children;
    const model = fold.modelOf(band);
    const shown = StarCurves.sample(band.points);
    const details = Dom.make("span", { className: "quiet" }, note(band, shown.length, model));
    caption.replaceChildren(Dom.make("b", {}, `${band.name}, folded`), " ", details);

    const line = modelTrace(model);
    const onLine = line.y.map((mag) => ({ mag, err: Infinity }));
    const traces = [...StarPlotting.pointTraces(foldedPoints(shown, fold), band, ".3f"), line];
    const xaxis = StarPlotting.axis("Phase", { range: [0, CYCLES] });
    StarPlotting.draw(plot, traces, { xaxis, yaxis: StarPlotting.magAxis(shown.concat(onLine)) });
    figure.ariaBusy = false;
  }

  return { foldOn, prepare, draw };
})();
