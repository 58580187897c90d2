// What a reviewer can do. No action waits for the server, so each acts on the star that was open
// when its key was pressed, however fast the keys come.
"use strict";

const Actions = (() => {
  // What can be undone, the latest last: {id, source, name}. The server lists what it has stored.
  let undoable = JSON.parse(Dom.byId("vetting").dataset.undoable);

  function keepTrack({ source, name, request }) {
    const id = request.undoes ?? request.request_id;
    undoable = undoable.filter((judgement) => judgement.id !== id);
    if (request.action !== "undo") undoable.push({ id, source, name });
  }

  function judge(action, subtype) {
    if (Explorer.state.star === null) return;
    Panel.follow();
    if (action === "accept" && !subtype && Panel.lacksType()) {
      Panel.say("This star has no type. Choose one with T, or press B, C or D.");
      return;
    }
    Panel.send(action, subtype);
    // Beyond the selection's end, or outside it, the star stays open without its trial period.
    const hasNext = Explorer.place() >= 0 && Explorer.place() < Explorer.rows().length - 1;
    if (hasNext) Explorer.step(+1);
    else Explorer.go({ period: null }, { replace: true });
  }

  function saveNote() {
    if (Panel.hasNewNote()) Panel.send("note");
  }

  function undo() {
    saveNote();
    const latest = undoable.at(-1);
    if (!latest) {
      Panel.say("You have nothing to undo.");
      return;
    }
    Outbox.add(latest.source, latest.name, { action: "undo", undoes: latest.id });
    Explorer.go({ star: latest.source });
  }

  Outbox.on("add", keepTrack);
  Outbox.on("discard", ({ request }) => {
    undoable = undoable.filter((judgement) => judgement.id !== request.request_id);
  });
  Outbox.on("answer", async ({ star }) => {
    await Explorer.ready;
    if (star) Explorer.updateStar(star);
    // The server is back, so a star that could not be loaded meanwhile can be now.
    if (Panel.lacksStar()) Explorer.loadStar(Explorer.state.star).then(Explorer.updateStar, () => {});
  });
  window.addEventListener("pagehide", saveNote);
  Outbox.entries().forEach(keepTrack);
  // After the table has opened, so that an answer is never laid under older values.
  Explorer.ready.then(Outbox.sendAll);

  return { judge, saveNote, undo };
})();
