// Puts a star's numbers, type and flags into plain words.
"use strict";

const StarWords = (() => {
  const PERIOD_DIGITS = 6;
  // The names of the classifier's types, which are OGLE's.
  const TYPES = {
    "RRLyr-RRab": "RRab",
    "RRLyr-RRc": "RRc",
    "RRLyr-RRd": "RRd",
    "ECL-C": "Contact binary",
    "ECL-NC": "Detached binary",
    "ECL-ELL": "Ellipsoidal binary",
    Cep: "Cepheid",
    T2Cep: "Type II Cepheid",
    DSCT: "Delta Scuti star",
    LPV: "Long-period variable",
    other: "Variable of another type",
  };
  const PERIOD_ORIGINS = { catalogue: " (from a known catalogue)", reviewer: " (the reviewer's)" };

  function days(period) {
    return `${period.toPrecision(PERIOD_DIGITS)} d`;
  }

  function percent(share) {
    return `${Math.round(100 * share)}%`;
  }

  function count(number, noun) {
    return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
  }

  function typeName(type) {
    return TYPES[type] ?? type;
  }

  function summary(row) {
    const parts = [row.var_type ? typeName(row.var_type) : "No type"];
    if (row.var_type_probability !== null) parts[0] += ` (probability ${row.var_type_probability.toFixed(2)})`;
    if (row.period) {
      const doubt = row.period_is_doubtful ? ", in doubt" : "";
      parts.push(`period ${days(row.period)}${PERIOD_ORIGINS[row.period_origin] ?? ""}${doubt}`);
    }
    if (row.ks_mean !== null) parts.push(`Ks ${row.ks_mean.toFixed(2)} mag`);
    if (row.vs_type) parts.push(`known as ${row.vs_type}${row.vs_period ? ` with ${row.vs_period} d` : ""}`);
    parts.push(`tile ${row.tile}`);
    return parts.join(" · ");
  }

  function distanceNote(row) {
    if (row.distance_kpc === null) return `It has no distance (${row.distance_reason}).`;
    // The reason is a list of clauses, such as "assumes its period; the relation is not tested".
    const opening = row.distance_reason.startsWith("assumes") ? "Its distance" : "About its distance:";
    return `${opening} ${row.distance_reason}.`;
  }

  // A sentence for each flag that is raised. A flag that is null says nothing.
  function flags(row) {
    const sentences = [];
    if (row.reason) sentences.push(`Its curve was not fully measured: ${row.reason}.`);
    if (row.period_is_doubtful) {
      sentences.push("Its period is in doubt: a rival or an alias fits nearly as well, or it has no periodic type.");
    }
    if (row.period_on_edge) sentences.push("Its best period is at an end of the searched range, so the true one may lie beyond.");
    if (row.in_domain === false) {
      sentences.push("The classifier was not trained on curves like this one, so its probabilities are less sure.");
    }
    if (row.is_blended) sentences.push("It is blended: some of its light is a neighbour's.");
    if (row.fit_reason) sentences.push(`It has no good fit of its type: ${row.fit_reason}.`);
    if (row.fit_type && row.var_type && row.fit_type !== row.var_type) {
      sentences.push(`It was fitted as another type than the classifier's: ${typeName(row.fit_type)}.`);
    }
    if (row.on_bound) sentences.push("Its fitted shape is at the limit of those that RRab stars have.");
    if (row.feh_in_range === false) sentences.push("Its [Fe/H] is outside the range in which the method was validated.");
    if (row.distance_reason) sentences.push(distanceNote(row));
    if (row.is_primary === false) sentences.push("Another source is the same star, and counts in its place.");
    return sentences;
  }

  return { days, percent, count, summary, flags };
})();
