// Shows one candidate at a time. The next ones are fetched ahead, and verdicts are sent in order.
"use strict";

const FACTS = [
  "tile", "var_type", "probability", "subtype", "period", "rival_period", "rival_margin", "log_fap", "amplitude",
  "ks_mean", "n_obs", "feh", "distance_kpc", "ra", "dec", "vs_type", "vs_id", "period_is_doubtful", "in_domain",
  "reviewer",
];
const AHEAD = 3;
const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((part) => [part.id, part]));
const stars = new Map(), judged = [];
let queue = [], place = 0, keys = Promise.resolve(), saving = Promise.resolve();

// The address holds the token, which every request needs.
async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const reply = await fetch(path + location.search, body && post);
  if (!reply.ok) throw new Error(`the server answered ${reply.status}`);
  return reply.json();
}

function starAt(index) {
  const [id] = queue[index];
  if (!stars.has(id)) stars.set(id, request(`/stars/${id}`));
  return stars.get(id);
}

function complain(error) {
  page.problem.textContent = `The last verdict or star may not have got through (${error.message}). Reload the page.`;
}

async function show(index) {
  place = Math.max(0, Math.min(index, queue.length - 1));
  const star = await starAt(place), row = star.row;
  const left = queue.filter(([, verdict]) => !verdict).length;
  page.progress.textContent = `${place + 1} of ${queue.length}; ${left ? `${left} to review` : "all reviewed"}`;
  page.name.textContent = row.name;
  page.verdict.textContent = page.verdict.className = queue[place][1] ?? "";
  page.note.value = row.note ?? "";
  page.facts.replaceChildren(...FACTS.filter((name) => row[name] !== null).map((name) => {
    const value = row[name], digits = /period|ra|dec/.test(name) && name !== "rival_margin" ? 7 : 4;
    const line = element("tr");
    line.append(element("th", name), element("td", typeof value === "number" ? +value.toPrecision(digits) : value));
    return line;
  }));
  drawFolded(page.folded, star);
  drawPoints(page.doubled, star, [0, 1], "Phase at twice the period", (i) => (row.period ? [star.phase[i] / 2000] : []));
  drawPoints(page.series, star, extent(star.hmjd), star.time_label, (i) => [star.hmjd[i]]);
  const spectrum = chart(page.spectrum, [0, star.frequency.at(-1) ?? 1], [0, 1], "Frequency (1/d)", "Power");
  spectrum.line([1 / row.period, 1 / row.period], [0, 1], "#f3cdb0", 5);
  spectrum.line(star.frequency, star.power, BLUE, 0.7);
  for (let next = place + 1; next <= Math.min(place + AHEAD, queue.length - 1); next++) starAt(next);
}

function send(index, body) {
  const [id] = queue[index], answer = saving.then(() => request(`/stars/${id}`, body));
  stars.set(id, answer);
  saving = answer.catch(complain);
  return answer;
}

async function judge(action, subtype) {
  const { row } = await starAt(place);
  subtype ??= row.subtype;
  if (action === "accept" && !subtype) {
    page.verdict.textContent = "has no subtype: press B, C or D";
    return;
  }
  send(place, { action, subtype, note: page.note.value });
  queue[place][1] = `${action}ed`;
  judged.push(place);
  await show(place + 1);
}

async function undo() {
  if (judged.length === 0) return;
  const index = judged.pop();
  queue[index][1] = (await send(index, { action: "undo" })).row.verdict;
  await show(index);
}

const ACTIONS = {
  a: () => judge("accept"),
  r: () => judge("reject"),
  b: () => judge("accept", "RRab"),
  c: () => judge("accept", "RRc"),
  d: () => judge("accept", "RRd"),
  u: undo,
  n: () => page.note.focus(),
  arrowleft: () => show(place - 1),
  arrowright: () => show(place + 1),
};

function act(key) {
  if (queue.length && !page.problem.textContent) keys = keys.then(ACTIONS[key]).catch(complain);
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.target === page.note) {
    if (key === "enter" || key === "escape") page.note.blur();
  } else if (Object.hasOwn(ACTIONS, key) && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    if (!event.repeat || key.startsWith("arrow")) act(key);
  }
});
for (const button of document.querySelectorAll("button")) button.onclick = () => act(button.dataset.key);

keys = request("/queue").then((found) => {
  queue = found;
  if (queue.length === 0) page.name.textContent = "No candidates";
  else return show(queue.findIndex(([, verdict]) => !verdict));
}).catch(complain);
