// The table's columns are loaded one by one, and after a run or a restart the server's table may
// have other rows. Its values would then land on the wrong stars, so the page starts afresh.
"use strict";

const TableRows = (() => {
  let firstDigest = null;

  // Each script of the table asks this, with a digest of its ids, before it hands over its values.
  function are(digest) {
    firstDigest ??= digest;
    if (digest !== firstDigest) location.reload();
    return digest === firstDigest;
  }

  return { are };
})();
