// Keeps each request in localStorage until the server has stored it, and sends them in order.
//
// An entry is {key, order, source, name, request, problem}. `request` is the body of POST /stars/<source>.
// `problem` is null while the entry waits its turn. If the server turns it down, it is
// {cause, history}, with the star's history only for a conflict, and the entry waits for the reviewer.
//
// Each entry has a storage key of its own, so two tabs never write over each other's, and a lock
// lets one tab send at a time.
"use strict";

const Outbox = (() => {
  const RETRY_MS = 1000;
  const ANSWER_TIMEOUT_MS = 15000;
  const FORBIDDEN = 403;
  const UNAVAILABLE = 503;
  const NO_SERVER = "The server does not answer. If it has stopped, start `carpyncho-like review` again.";
  const OLD_ADDRESS = "The server does not know this tab. Open the address that `carpyncho-like review` printed.";
  const PREFIX = `carpyncho-like ${Dom.byId("vetting").dataset.storageKey} `;

  const otherTabs = new BroadcastChannel(PREFIX);
  const listeners = { add: [], discard: [], answer: [], change: [] };
  let delay = null;
  let retryTimer;
  let isSending = false;

  function tell(event, value) {
    for (const listener of listeners[event]) listener(value);
  }

  function entries() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    const stored = keys.map((key) => JSON.parse(localStorage.getItem(key)));
    return stored.filter(Boolean).sort((first, second) => first.order - second.order);
  }

  function nextToSend() {
    return entries().find((entry) => !entry.problem);
  }

  function store(entry) {
    localStorage.setItem(entry.key, JSON.stringify(entry));
    tell("change");
  }

  function discard(entry) {
    localStorage.removeItem(entry.key);
    tell("discard", entry);
    tell("change");
  }

  // Throws if the browser cannot keep it.
  function add(source, name, request) {
    const id = crypto.randomUUID();
    const order = (entries().at(-1)?.order ?? 0) + 1;
    const entry = { key: PREFIX + id, order, source, name, request: { ...request, request_id: id }, problem: null };
    store(entry);
    tell("add", entry);
    sendAll();
  }

  function sendAgain(entry, changes = {}) {
    store({ ...entry, request: { ...entry.request, ...changes }, problem: null });
    sendAll();
  }

  // Returns the server's answer, or throws an Error that says why there is none yet.
  async function post(entry) {
    let reply, answer;
    try {
      reply = await Files.request(`/stars/${entry.source}`, {}, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(entry.request),
        signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS),
      });
      answer = await reply.json();
    } catch {
      throw new Error(NO_SERVER);
    }
    if (reply.status === FORBIDDEN) throw new Error(OLD_ADDRESS);
    if (reply.status === UNAVAILABLE) throw new Error(`The server says: ${answer.error}.`);
    return reply.ok ? { star: answer, isSaved: true } : { star: answer.star, cause: answer.error };
  }

  function settle(entry, { star, isSaved, cause }) {
    if (isSaved) {
      localStorage.removeItem(entry.key);
      // What was undone may itself have been turned down, and then still waits here.
      if (entry.request.undoes) localStorage.removeItem(PREFIX + entry.request.undoes);
    } else {
      store({ ...entry, problem: { cause, history: star?.history } });
    }
    const answer = { entry, star, isSaved };
    otherTabs.postMessage(answer);
    tell("answer", answer);
  }

  async function sendInOrder() {
    for (let entry = nextToSend(); entry; entry = nextToSend()) {
      let answer;
      try {
        answer = await post(entry);
      } catch (error) {
        delay = error.message;
        return;
      }
      delay = null;
      settle(entry, answer);
      tell("change");
    }
    delay = null;
  }

  async function sendAll() {
    if (isSending) return;
    isSending = true;
    clearTimeout(retryTimer);
    try {
      await navigator.locks.request(PREFIX, sendInOrder);
    } finally {
      isSending = false;
      if (nextToSend()) retryTimer = setTimeout(sendAll, delay ? RETRY_MS : 0);
      tell("change");
    }
  }

  otherTabs.addEventListener("message", (event) => tell("answer", event.data));
  window.addEventListener("storage", (event) => {
    if (!event.key?.startsWith(PREFIX)) return;
    tell("change");
    sendAll(); // The tab that made the entry may be closed before it is sent.
  });

  return {
    add,
    discard,
    entries,
    sendAgain,
    sendAll,
    waitingFor: (source) => entries().filter((entry) => entry.source === source && !entry.problem),
    // Why the entries that wait their turn cannot be sent, or null.
    delay: () => delay,
    // "add" and "discard" come with the entry, and "answer" with {entry, star, isSaved}.
    // "change" comes whenever the entries or the delay may have changed.
    on: (event, listener) => listeners[event].push(listener),
  };
})();
