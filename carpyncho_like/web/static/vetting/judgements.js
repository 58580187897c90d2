// A star's judgements, saved or on their way, and the words for them.
//
// A judgement is {id, verdict, var_type, subtype, period, note, reviewer, reviewed_at}, as in the
// `history` that the server gives. One that is not saved yet has no `reviewed_at`.
"use strict";

const Judgements = (() => {
  const VERDICT_OF_ACTION = { accept: "accepted", reject: "rejected" };
  const PERIOD_DIGITS = 7;
  const reviewer = Dom.byId("vetting").dataset.reviewer;

  // A note alone keeps the verdict that stands, and a verdict with no word on the note keeps that.
  function ofRequest(request, standing) {
    const { action, var_type, subtype, period, note = standing?.note } = request;
    const verdict = action === "note" ? standing : { verdict: VERDICT_OF_ACTION[action], var_type, subtype, period };
    return { ...verdict, id: request.request_id, note, reviewer, reviewed_at: null };
  }

  // The star's history as it will be once the outbox has been sent, the oldest first.
  function expected(source, savedHistory) {
    let history = [...savedHistory];
    for (const { request } of Outbox.waitingFor(source)) {
      if (request.action === "undo") {
        history = history.filter((judgement) => judgement.id !== request.undoes);
      } else if (!history.some((judgement) => judgement.id === request.request_id)) {
        history.push(ofRequest(request, history.at(-1)));
      }
    }
    return history;
  }

  function days(period) {
    return `${Number(period.toPrecision(PERIOD_DIGITS))} d`;
  }

  function describe({ verdict, var_type, subtype, period, note }) {
    const type = subtype ?? var_type;
    const parts = [];
    if (verdict) parts.push(type ? `${verdict} as ${type}` : verdict);
    if (period) parts.push(`period ${days(period)}`);
    if (note) parts.push(`note “${note}”`);
    return parts.join(", ") || "no note";
  }

  function describeRequest(request) {
    return request.action === "undo" ? "undo" : describe(ofRequest(request));
  }

  function signature({ reviewer, reviewed_at }) {
    if (!reviewed_at) return `${reviewer}, not saved yet`;
    const minute = reviewed_at.slice(0, "2000-01-01T00:00".length);
    return `${reviewer}, ${minute.replace("T", " ")} UTC`;
  }

  return { days, describe, describeRequest, expected, signature };
})();
