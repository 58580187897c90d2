// The bar that says what is saved and what is not, and lets the reviewer settle what was turned down.
"use strict";

(() => {
  const status = Dom.byId("saving-status");
  const problems = Dom.byId("saving-problems");
  let lastSaved = "";
  let shownProblems = "";

  function button(label, onclick) {
    return Dom.make("button", { type: "button", onclick }, label);
  }

  function summary(entry) {
    return `${entry.name}: ${Judgements.describeRequest(entry.request)}`;
  }

  function conflictRow(entry) {
    const { history } = entry.problem;
    const theirs = history.at(-1);
    const row = Dom.make(
      "p",
      {},
      `${summary(entry)}. Not saved, since the star has a newer verdict: ` +
        `${Judgements.describe(theirs)} (${Judgements.signature(theirs)}).`,
      button("Keep theirs", () => Outbox.discard(entry)),
    );
    if (entry.request.action !== "undo") {
      row.append(button("Replace with mine", () => Outbox.sendAgain(entry, { seen: [theirs.id] })));
    }
    return row;
  }

  function refusalRow(entry) {
    return Dom.make(
      "p",
      {},
      `${summary(entry)}. Not saved, since the server refused it: ${entry.problem.cause}.`,
      button("Try again", () => Outbox.sendAgain(entry)),
      button("Discard", () => Outbox.discard(entry)),
    );
  }

  function problemRow(entry) {
    const row = entry.problem.history?.length ? conflictRow(entry) : refusalRow(entry);
    row.append(button("Show the star", () => Explorer.go({ star: entry.source })));
    return row;
  }

  function delayRows(waiting) {
    return [
      Dom.make("p", {}, `${Outbox.delay()} This browser keeps these, and sends them as soon as it can:`),
      Dom.make("ul", {}, ...waiting.map((entry) => Dom.make("li", {}, summary(entry)))),
    ];
  }

  function show() {
    const entries = Outbox.entries();
    const turnedDown = entries.filter((entry) => entry.problem);
    const delayed = Outbox.delay() ? entries.filter((entry) => !entry.problem) : [];
    if (entries.length === 0) status.textContent = `All saved. ${lastSaved}`;
    else if (turnedDown.length + delayed.length === 0) status.textContent = `Saving ${entries.length}…`;
    else status.textContent = `${entries.length} not saved.${turnedDown.length ? " X leads to the buttons." : ""}`;

    // Drawing the same rows again would take the focus from their buttons, and repeat the alert.
    const content = JSON.stringify([turnedDown, delayed, Outbox.delay()]);
    if (content === shownProblems) return;
    shownProblems = content;
    problems.replaceChildren(...turnedDown.map(problemRow), ...(delayed.length ? delayRows(delayed) : []));
  }

  Outbox.on("answer", ({ entry, isSaved }) => {
    if (isSaved) lastSaved = `The last was ${summary(entry)}.`;
    show();
  });
  Outbox.on("change", show);
  // As the page's last element, it can stick to the foot of the window.
  document.addEventListener("DOMContentLoaded", () => document.body.append(Dom.byId("saving")));
  show();
})();
