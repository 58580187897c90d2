// Finds stars by a name or a position. The result has `rows`, a `message` for the reader, and
// `best`: the row of the star that was meant, if that is clear.
"use strict";

const Search = (() => {
  const NAME_COLUMNS = ["name", "source_id", "other_names"];
  const NAME_SEPARATOR = "; "; // As in web/helper_columns.py.

  // Spaces, hyphens and a number's leading zeros may differ: "ogle blg rrlyr 123" will do.
  function namePattern(text) {
    const words = text.split(/[\s_-]+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    return words.join("[\\s_-]+0*");
  }

  function rowsContaining(text) {
    const pattern = new RegExp(namePattern(text), "i");
    const rows = new Set();
    for (const name of NAME_COLUMNS) {
      const { labels, values } = Catalogue.columns.get(name);
      const matches = labels.map((label) => label !== null && pattern.test(label));
      for (let row = 0; row < values.length; row++) {
        if (matches[values[row]]) rows.add(row);
      }
    }
    return [...rows];
  }

  function withWholeName(rows, text) {
    const pattern = new RegExp(`(?:^|${NAME_SEPARATOR})${namePattern(text)}(?:$|${NAME_SEPARATOR})`, "i");
    return rows.filter((row) => NAME_COLUMNS.some((name) => pattern.test(Catalogue.valueAt(name, row) ?? "")));
  }

  // The table of `review` holds only the stars of interest, so the server looks among the others.
  // `limit` is the number of sources at which it stopped, if it did.
  async function fromServer(parameters) {
    if (!Explorer.isReviewing) return { rows: [], limit: null };
    const found = await Files.askServer("find", parameters);
    Catalogue.put(found.rows);
    return { rows: found.rows.map((row) => Catalogue.rowOf(String(row.source_id))), limit: found.limit };
  }

  function named(rows) {
    return { rows, message: "", best: rows.length === 1 ? rows[0] : undefined };
  }

  async function byName(text, partMatches) {
    const served = await fromServer({ name: text });
    const rows = served.rows.length ? served.rows : partMatches;
    if (rows.length) return named(rows);
    if (!Position.isAttempted(text)) return { rows, message: `No star is named “${text}”.` };
    const examples = "270.753 -30.864 or 18:03:00.7 -30:51:50";
    return { rows, message: `“${text}” is not a valid position. Give RA and Dec, as in ${examples}.` };
  }

  async function byPosition(centre, radiusArcsec) {
    if (!(radiusArcsec > 0 && Number.isFinite(radiusArcsec))) {
      return { rows: [], message: "The radius must be a number of arcseconds above 0." };
    }
    const [served] = await Promise.all([fromServer({ ...centre, radius: radiusArcsec }), Catalogue.need(["ra", "dec"])]);
    const ra = Catalogue.columns.get("ra").values;
    const dec = Catalogue.columns.get("dec").values;
    const rows = [];
    let best;
    let nearestArcsec = Infinity;
    for (let row = 0; row < ra.length; row++) {
      if (Math.abs(dec[row] - centre.dec) * Position.ARCSEC_PER_DEGREE > radiusArcsec) continue;
      const separation = Position.separationArcsec(centre, ra[row], dec[row]);
      if (!(separation <= radiusArcsec)) continue;
      rows.push(row);
      if (separation < nearestArcsec) {
        nearestArcsec = separation;
        best = row;
      }
    }
    const cone = `within ${radiusArcsec}″ of RA ${centre.ra.toFixed(5)}°, Dec ${centre.dec.toFixed(5)}°`;
    if (rows.length === 0) return { rows, message: `No star lies ${cone}.` };
    const nearest = `${Catalogue.valueAt("name", best)}, at ${nearestArcsec.toFixed(2)}″`;
    let message = `${Words.stars(rows.length)} ${cone}. The nearest is ${nearest}.`;
    if (served.limit) message += ` Beyond the nearest ${Words.count(served.limit)} sources, only the table's stars are shown.`;
    return { rows, best, message };
  }

  // A whole name goes first, since a name may look like a position, or be part of other names.
  async function find(text, radiusArcsec) {
    await Catalogue.need(NAME_COLUMNS);
    const partMatches = rowsContaining(text);
    const wholeMatches = withWholeName(partMatches, text);
    if (wholeMatches.length) return named(wholeMatches);
    const centre = Position.parse(text);
    return centre ? byPosition(centre, radiusArcsec) : byName(text, partMatches);
  }

  return { NAME_COLUMNS, find };
})();
