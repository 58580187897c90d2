// The buttons, keys and box that fold a star on another period, and how well each fold fits.
"use strict";

const StarRefolding = (() => {
  // A fold is better if its Bayesian information criterion is this much lower: odds of 20 to 1.
  const BETTER_BY_BIC = 6;
  const BAD_PERIOD = `Give the period as a number of days from ${StarPeriods.SHORTEST_DAYS} to ${StarPeriods.LONGEST_DAYS}, such as 0.5127.`;
  const input = Dom.byId("refold-period");
  const problem = Dom.byId("refold-problem");
  let shown = null; // {star, period}

  // A choice that searches about the fold's period, and so needs one, and enough visits.
  function searching(search, sign) {
    return ({ studied }, period) => {
      const canSearch = period && studied.visits.length >= StarSeries.MIN_POINTS;
      return canSearch ? search(studied.visits, period, sign) : null;
    };
  }

  // Each button's period, from the star and the period on which it is folded now.
  const CHOICES = {
    own: (star) => star.row.period,
    half: (star, period) => period / 2,
    double: (star, period) => period * 2,
    rival: (star) => star.row.rival_period,
    known: StarPeriods.known,
    "day-up": searching(StarPeriods.dailyAlias, +1),
    "day-down": searching(StarPeriods.dailyAlias, -1),
    "year-up": searching(StarPeriods.yearlyAlias, +1),
    "year-down": searching(StarPeriods.yearlyAlias, -1),
    refined: searching(StarPeriods.sharpened),
  };

  function refold(period) {
    problem.textContent = "";
    input.ariaInvalid = false;
    if (shown === null || !StarPeriods.isPossible(period)) return;
    Explorer.go({ period: period === shown.star.row.period ? null : period });
  }

  // A button for a period that a table gives.
  function button(period, text = StarWords.days(period)) {
    const properties = { type: "button", className: "refold", title: "Fold on this period", onclick: () => refold(period) };
    return Dom.make("button", properties, text);
  }

  function fitAt(star, period) {
    return period ? StarSeries.fit(star.studied.visits, period, star.epoch) : null;
  }

  function goodness(fit) {
    return `${StarWords.percent(fit.explained)} of the variance, with a scatter of ${fit.scatterMag.toFixed(3)} mag`;
  }

  function comparison(fit, ownFit) {
    if (fit.bic < ownFit.bic - BETTER_BY_BIC) return "better than";
    return fit.bic > ownFit.bic + BETTER_BY_BIC ? "worse than" : "about as good as";
  }

  // An alias can fit as well as the true period, so the measure alone would not show it.
  function kinship(star, period) {
    const known = StarPeriods.known(star);
    const other = known ?? star.row.period;
    if (!other || other === period || !fitAt(star, period)) return "";
    const relation = StarPeriods.relation(star.studied.visits, period, other);
    const otherName = `the ${known ? "known" : "catalogue's"} period, ${StarWords.days(other)}`;
    if (relation) return ` It is ${relation} ${otherName}.`;
    return known ? ` It differs from ${otherName}.` : "";
  }

  function status(star, period) {
    if (!period) return [`This star has no period: ${star.row.reason ?? "it awaits the next run"}. You can type one below.`];
    const isOwn = period === star.row.period;
    const folded = Dom.make("b", {}, `Folded on ${StarWords.days(period)}`);
    let text = isOwn ? ", the catalogue's period." : ", a trial period.";
    const fit = fitAt(star, period);
    if (fit) text += ` A smooth curve explains ${goodness(fit)}.`;
    const ownFit = isOwn ? null : fitAt(star, star.row.period);
    if (ownFit) text += ` That is ${comparison(fit, ownFit)} the catalogue's period (${StarWords.percent(ownFit.explained)}).`;
    return [folded, text + kinship(star, period)];
  }

  // The quick part, which goes with the fold. The buttons work from here on.
  function show(star, period) {
    const isSameFold = shown?.period === period;
    shown = { star, period };
    Dom.byId("fold-status").replaceChildren(...status(star, period));
    // A verdict that is saved must not wipe what is being typed.
    if (isSameFold && document.activeElement === input) return;
    input.value = period ? Number(period.toPrecision(9)) : "";
    input.ariaInvalid = false;
    const isBadAddress = Explorer.state.period !== null && Explorer.state.period !== period;
    problem.textContent = isBadAddress ? BAD_PERIOD : "";
  }

  function forget() {
    shown = null;
  }

  // Writes on each button its period, and how well that fits.
  function scoreChoices() {
    const { star, period } = shown;
    const present = fitAt(star, period);
    for (const [name, choose] of Object.entries(CHOICES)) {
      const element = Dom.byId(`refold-${name}`);
      const choice = choose(star, period);
      const isPossible = StarPeriods.isPossible(choice);
      const fit = isPossible ? fitAt(star, choice) : null;
      const isBetter = Boolean(fit && present && fit.bic < present.bic - BETTER_BY_BIC);
      const score = fit ? ` · ${StarWords.percent(fit.explained)}` : "";
      element.querySelector("small").textContent = isPossible ? StarWords.days(choice) + score : "none";
      // A button that is truly disabled would drop the keyboard's focus.
      element.ariaDisabled = !isPossible;
      element.ariaCurrent = isPossible && choice === period;
      element.classList.toggle("fits-better", isBetter);
      element.title = isBetter ? "Fits clearly better than the present fold" : "";
    }
  }

  function refoldOnTyped(event) {
    event.preventDefault();
    const period = StarPeriods.parse(input.value);
    if (period === null) {
      problem.textContent = BAD_PERIOD;
      input.ariaInvalid = true;
      return;
    }
    // Out of the box, the keys give verdicts and refold again.
    input.blur();
    refold(period);
  }

  function followKey(event) {
    if (event.target === input && event.key === "Escape") input.blur();
    const isTyping = event.target.closest("input:not([type=checkbox], [type=radio]), textarea, select");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || shown === null) return;
    const controls = [...document.querySelectorAll("#star-refolding [data-key]")];
    const control = controls.find((element) => element.dataset.key === event.key?.toUpperCase());
    if (!control) return;
    event.preventDefault();
    if (control === input) {
      input.focus();
      input.select();
    } else {
      control.click();
    }
  }

  for (const [name, choose] of Object.entries(CHOICES)) {
    Dom.byId(`refold-${name}`).onclick = () => shown && refold(choose(shown.star, shown.period));
  }
  Dom.byId("refold-form").onsubmit = refoldOnTyped;
  document.addEventListener("keydown", followKey);

  return { refold, button, show, forget, scoreChoices };
})();
