// Works out which rows the state selects, in their order.
"use strict";

const Selecting = (() => {
  async function select(state, isReviewing) {
    await Catalogue.need([Sorting.parse(state.sort).name, "is_candidate", "verdict"]);
    const isQueued = (row) =>
      Catalogue.valueAt("is_candidate", row) === "true" || Catalogue.valueAt("verdict", row) === "accepted";
    const rows = Sorting.order(state.sort);
    return { rows: isReviewing ? rows.filter(isQueued) : rows };
  }

  return { select };
})();
