// Shows the open star's verdict and history, and turns what the reviewer has entered into a request.
"use strict";

const Panel = (() => {
  const typeField = Dom.byId("vetting-type");
  const noteField = Dom.byId("vetting-note");
  // Two periods that differ by less than this share are the same one, written with fewer digits.
  const SAME_PERIOD = 1e-7;
  // A request names this many of the star's latest judgements, which keeps it within the size limit.
  const SEEN_IDS = 50;

  // The star that the fields belong to. `data` is null until it has loaded, and `hasFailed` if it did not.
  let star = { source: null, data: null };
  let isTypeChosen = false;
  let isNoteEdited = false;

  function history() {
    return Judgements.expected(star.source, star.data?.history ?? []);
  }

  function standing() {
    return history().at(-1) ?? {};
  }

  function catalogueType() {
    const row = star.data?.row;
    return row?.subtype ?? row?.var_type?.replace("RRLyr-", "") ?? "";
  }

  // The period on which the star is folded, if that is not the catalogue's.
  function trialPeriod() {
    const { period } = Explorer.state;
    const isCatalogues = Math.abs(period / star.data?.row.period - 1) < SAME_PERIOD;
    return isCatalogues ? null : period;
  }

  // Whether the page knows the star as it will stand when a new request arrives.
  function isSettled() {
    return star.data !== null && Outbox.waitingFor(star.source).length === 0;
  }

  function acceptedType(subtype) {
    if (subtype) return { subtype };
    if (!typeField.value || !(isTypeChosen || isSettled())) return {};
    return { [typeField.selectedOptions[0].dataset.field]: typeField.value };
  }

  // The request for "accept", "reject" or "note". See web/review_protocol.py.
  function request(action, subtype) {
    const seen = history().slice(-SEEN_IDS).map((judgement) => judgement.id);
    const body = { action, seen, fill_in: !isSettled() };
    if (isNoteEdited || isSettled()) body.note = noteField.value;
    if (action !== "accept") return body;
    return { ...body, ...acceptedType(subtype), period: trialPeriod() ?? standing().period };
  }

  function showVerdict() {
    const { verdict, reviewed_at } = standing();
    const label = Dom.byId("vetting-verdict");
    label.className = verdict ?? "";
    if (!verdict) label.textContent = star.data ? "No verdict yet" : "";
    else label.textContent = Judgements.describe({ ...standing(), note: null }) + (reviewed_at ? "" : " (not saved yet)");
  }

  function showPlan() {
    const plan = Dom.byId("vetting-plan");
    const trial = trialPeriod();
    const period = trial ?? standing().period;
    const cataloguePeriod = star.data?.row.period;
    const isNewType = typeField.value !== catalogueType();
    let text = typeField.value ? `Accepting saves ${typeField.value}` : "Accepting needs a type";
    if (period) text += `, with the period ${Judgements.days(period)}`;
    else if (isNewType) text += ", with the period that fits that type best";
    if (trial && cataloguePeriod) text += ` in place of the catalogue's ${Judgements.days(cataloguePeriod)}`;
    plan.textContent = period ? `${text}.` : `${text}. To give another period, refold first (F).`;
    plan.classList.toggle("changes", trial !== null || isNewType);
  }

  function showHistory() {
    const line = (judgement) => `${Judgements.describe(judgement)} (${Judgements.signature(judgement)})`;
    const items = history().map((judgement) => Dom.make("li", {}, line(judgement)));
    Dom.byId("vetting-history").replaceChildren(...items.reverse());
  }

  async function showProgress() {
    await Explorer.ready;
    await Catalogue.need(["verdict"]);
    let left = 0;
    for (const row of Explorer.rows()) left += Catalogue.valueAt("verdict", row) === null;
    Dom.byId("vetting-progress").textContent = left ? `${Words.count(left)} to review.` : "All reviewed.";
  }

  function show() {
    const { subtype, var_type, note } = standing();
    if (!isTypeChosen) typeField.value = subtype ?? var_type ?? catalogueType();
    if (!isNoteEdited) noteField.value = note ?? "";
    Dom.byId("vetting-save-note").disabled = !hasNewNote();
    showVerdict();
    showPlan();
    showHistory();
  }

  function hasNewNote() {
    return isNoteEdited && noteField.value !== (standing().note ?? "");
  }

  function say(message) {
    Dom.byId("vetting-message").textContent = message;
  }

  // Puts a request on the panel's star into the outbox.
  function send(action, subtype) {
    Outbox.add(star.source, name(), request(action, subtype));
    isNoteEdited = false;
    if (action !== "note") isTypeChosen = false;
    say("");
    show();
  }

  function name() {
    const row = Catalogue.rowOf(star.source);
    const isInTable = row >= 0 && Catalogue.columns.get("name").values;
    return star.data?.row.name ?? (isInTable ? Catalogue.valueAt("name", row) : star.source);
  }

  function take(data) {
    if (data.row.source_id !== star.source) return;
    star = { source: star.source, data };
    show();
  }

  // The star's page says why a star cannot be loaded.
  function load(wanted) {
    Explorer.loadStar(wanted.source).then(
      (data) => star.data ?? take(data),
      () => (wanted.hasFailed = true),
    );
  }

  // Turns to the star of the address, if that is another. A note that was written is not left behind.
  function follow() {
    const source = Explorer.state.star;
    if (source !== star.source) {
      if (hasNewNote()) send("note");
      star = { source, data: null };
      isTypeChosen = false;
      isNoteEdited = false;
      say("");
    }
    show();
    if (source !== null && !star.data) load(star);
  }

  typeField.addEventListener("change", () => {
    isTypeChosen = true;
    say("");
    show();
  });
  noteField.addEventListener("input", () => {
    isNoteEdited = true;
    show();
  });
  Explorer.on("star", follow);
  Explorer.on("update", take);
  for (const event of ["selection", "update"]) Explorer.on(event, showProgress);
  Outbox.on("change", show);
  document.addEventListener("DOMContentLoaded", () => Dom.byId("vetting-slot").append(Dom.byId("vetting")));

  return {
    follow,
    hasNewNote,
    say,
    send,
    lacksStar: () => star.hasFailed,
    lacksType: () => isSettled() && !typeField.value,
  };
})();
