// The periods that are worth a try: aliases, the top of a peak, and what a person has typed.
"use strict";

const StarPeriods = (() => {
  // The periods that a verdict can hold.
  const SHORTEST_DAYS = 0.01;
  const LONGEST_DAYS = 10000;
  // In cycles a day. A star is observed once in each sidereal day, and in one season of each year.
  const YEARLY = 1 / 365.25;
  const DAILY = 1 + YEARLY;
  // A daily alias is a cluster of peaks a year's frequency apart, and any of them may be the true one.
  const DAILY_REACH = 2.5 * YEARLY;
  const YEARLY_REACH = YEARLY / 4;
  // A refinement tries these steps to each side, and then finer ones about the best.
  const STEPS_IN_PEAK_WIDTHS = [0.1, 0.02, 0.004];
  const STEPS_EACH_SIDE = 3;
  const SIGNIFICANT_DIGITS = 9;
  const DECIMAL_DAYS = /^\+?((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(?:d|days?)?$/i;

  function isPossible(period) {
    return period >= SHORTEST_DAYS && period <= LONGEST_DAYS;
  }

  // The period in a text such as "0.5127" or "0.5127 d", or null.
  function parse(text) {
    const period = Number(DECIMAL_DAYS.exec(text.trim())?.[1]);
    return isPossible(period) ? period : null;
  }

  // The period on the same peak at which a series fits best. A sine's best is not quite that.
  function refined(points, period) {
    const start = StarSeries.fit(points, period, points[0].time);
    const harmonics = start.waves.length / 2;
    const peakWidth = 1 / StarCurves.spanDays(points) / StarSeries.wavesPerPeriod(start);
    let best = { frequency: 1 / period, bic: start.bic };
    for (const step of STEPS_IN_PEAK_WIDTHS) {
      const middle = best.frequency;
      for (let i = -STEPS_EACH_SIDE; i <= STEPS_EACH_SIDE; i++) {
        const frequency = middle + i * step * peakWidth;
        if (i === 0 || !isPossible(1 / frequency)) continue;
        const { bic } = StarSeries.fit(points, 1 / frequency, points[0].time, harmonics);
        if (bic < best.bic) best = { frequency, bic };
      }
    }
    return Number((1 / best.frequency).toPrecision(SIGNIFICANT_DIGITS));
  }

  // The best period within `reach` of this one's peak moved by `shift`, both in cycles a day.
  function nearby(points, period, shift, reach) {
    const waves = StarSeries.wavesPerPeriod(StarSeries.fit(points, period, points[0].time));
    const frequency = Math.abs(waves / period + shift);
    const lowest = Math.max(frequency - reach, frequency / 2);
    const found = waves / StarPeriodogram.highestBetween(points, lowest, frequency + reach);
    return isPossible(found) ? refined(points, found) : null;
  }

  function dailyAlias(points, period, sign) {
    return nearby(points, period, sign * DAILY, DAILY_REACH);
  }

  function yearlyAlias(points, period, sign) {
    return nearby(points, period, sign * YEARLY, YEARLY_REACH);
  }

  // A period that was typed with few digits can lie some peaks away from the one that is meant.
  function sharpened(points, period) {
    const onSamePeak = refined(points, period);
    const onHighestPeak = nearby(points, period, 0, YEARLY / 2) ?? onSamePeak;
    const bicOf = (trial) => StarSeries.fit(points, trial, points[0].time).bic;
    return bicOf(onHighestPeak) < bicOf(onSamePeak) ? onHighestPeak : onSamePeak;
  }

  // How a period stands to another, in words that end before the other's name; null if in no way.
  function relation(points, period, other) {
    const peakWidth = 1 / StarCurves.spanDays(points);
    const isSamePeak = (first, second) => Math.abs(1 / first - 1 / second) < peakWidth / 2;
    if (isSamePeak(period, other)) return "on the same peak as";
    if (isSamePeak(2 * period, other)) return "half of";
    if (isSamePeak(period, 2 * other)) return "twice";
    const apart = Math.abs(1 / period - 1 / other);
    const mirroredApart = 1 / period + 1 / other;
    const isDaily = (shift) => Math.abs(shift - DAILY) < DAILY_REACH;
    if (isDaily(apart) || isDaily(mirroredApart)) return "a daily alias of";
    return Math.abs(apart - YEARLY) < YEARLY_REACH ? "a yearly alias of" : null;
  }

  // The period in the best of the known catalogues that gives one.
  function known(star) {
    return star.known.find((entry) => entry.period)?.period;
  }

  return {
    SHORTEST_DAYS, LONGEST_DAYS, DAILY_REACH,
    isPossible, parse, refined, dailyAlias, yearlyAlias, sharpened, relation, known,
  };
})();
