// Shows the star and the trial period that the address names.
//
// The main fold is drawn first. The rest follows a piece at a time, and stops when the reader moves
// on. A part that is not yet that of the present star has aria-busy.
//
// A `star` here is the data of web/star_data.py with its `bands` unpacked, and with `studied`, the
// band on which periods are tried.
"use strict";

(() => {
  const LATER_PARTS = ["star-periodogram", "star-series", "star-tables", "refold-choices"];
  const bandChoice = Dom.byId("star-band");
  let shownData = null;
  let star = null;
  let latestTurn = 0;

  function isPending(id) {
    return Dom.byId(id).ariaBusy === "true";
  }

  function setPending(ids, isNowPending) {
    for (const id of ids) Dom.byId(id).ariaBusy = isNowPending;
  }

  function open(data) {
    const bands = data.bands.map((band) => StarCurves.unpack(band, data));
    const studied = bands.find((band) => band.visits.length >= StarSeries.MIN_POINTS) ?? bands[0];
    shownData = data;
    star = { ...data, bands, studied };
    setPending(LATER_PARTS, true);

    Dom.byId("star-name").textContent = data.row.name;
    Dom.byId("star-summary").textContent = StarWords.summary(data.row);
    Dom.byId("star-details").hidden = false;
    for (const id of ["star-refolding", "star-periodogram", "star-series"]) Dom.byId(id).hidden = !studied;
    Dom.byId("star-band-choice").hidden = bands.length < 2;
    bandChoice.replaceChildren(...bands.map((band) => Dom.make("option", { selected: band === studied }, band.name)));
  }

  function close(problem) {
    shownData = null;
    Dom.byId("star-name").textContent = "";
    Dom.byId("star-summary").textContent = "";
    Dom.byId("star-details").hidden = true;
    Dom.byId("star-problem").textContent = problem;
  }

  function foldPeriod() {
    return StarPeriods.isPossible(Explorer.state.period) ? Explorer.state.period : star.row.period;
  }

  // Runs `draw` if the part still needs it.
  function complete(id, draw) {
    if (!isPending(id)) return;
    draw();
    setPending([id], false);
  }

  async function showPeriodogram(period, isWanted) {
    if (!isPending("star-periodogram")) return StarPeaks.mark(period);
    const { visits } = star.studied;
    const hasEnough = visits.length >= StarSeries.MIN_POINTS;
    const spectrum = hasEnough ? await StarPeriodogram.compute(visits, star.searched_days, isWanted) : null;
    if (isWanted()) complete("star-periodogram", () => StarPeaks.draw(star, spectrum, period));
  }

  // The pieces of the page, in the order in which they are drawn.
  function pieces(period, isWanted) {
    const tables = () => complete("star-tables", () => StarTables.show(star));
    if (!star.studied) return [tables];
    const fold = period && StarFolds.foldOn(star, period);
    const folds = fold ? star.bands.map((band, place) => () => StarFolds.draw(place, band, fold)) : [];
    return [
      ...folds,
      () => complete("refold-choices", StarRefolding.scoreChoices),
      tables,
      () => complete("star-series", () => StarTimeSeries.draw(star)),
      () => showPeriodogram(period, isWanted),
    ];
  }

  async function show() {
    latestTurn += 1;
    const turn = latestTurn;
    const isWanted = () => turn === latestTurn;
    const id = Explorer.state.star;
    if (id !== shownData?.row.source_id) StarRefolding.forget();
    if (id === null) return close("");

    Dom.byId("star-page").ariaBusy = true;
    const data = await Explorer.loadStar(id).catch((error) => error);
    if (!isWanted()) return;
    Dom.byId("star-page").ariaBusy = false;
    if (data instanceof Error) return close(`This star cannot be shown: ${data.message}.`);
    Dom.byId("star-problem").textContent = "";
    if (data !== shownData) open(data);

    const period = foldPeriod();
    if (star.studied) StarRefolding.show(star, period);
    else Dom.byId("fold-status").textContent = "This star has no light curve.";
    StarFolds.prepare(period ? star.bands.length : 0);
    setPending(["refold-choices"], true);

    await Explorer.plotly();
    if (!isWanted()) return;
    for (const drawPiece of pieces(period, isWanted)) {
      await drawPiece();
      await Dom.afterPaint();
      if (!isWanted()) return;
    }
  }

  bandChoice.onchange = () => {
    star.studied = star.bands[bandChoice.selectedIndex];
    setPending(["star-periodogram", "star-series"], true);
    show().catch(Explorer.complain);
  };
  Explorer.on("star", show);
  Explorer.on("update", (data) => data.row.source_id === Explorer.state.star && show());
})();
