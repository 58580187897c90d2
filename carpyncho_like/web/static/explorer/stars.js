// Loads the data of a star's page: from the server while reviewing, and else from a release's files.
"use strict";

const Stars = (() => {
  const KEPT_FILES = 40;
  const served = new Map();
  const files = new Map();

  async function fromRelease(id) {
    const row = Catalogue.rowOf(id);
    if (row < 0) throw new Error(`this release has no star ${id}`);
    const number = Math.floor(row / Number(Dom.byId("explorer").dataset.starsPerFile));
    const file = Files.once(files, number, () => Files.load(`stars/${number}.js`));
    if (files.size > KEPT_FILES) files.delete(files.keys().next().value);
    return (await file)[Catalogue.idAt(row)];
  }

  function fromServer(id) {
    return Files.once(served, id, () => Files.askServer(`stars/${encodeURIComponent(id)}`));
  }

  function remember(data) {
    served.set(data.row.source_id, Promise.resolve(data));
  }

  return { fromRelease, fromServer, remember };
})();
