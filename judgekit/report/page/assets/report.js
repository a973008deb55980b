const PAGE = 10;
const text = (at) => (at === null ? null : data.texts[at]);
const lexicon = new Map(data.lexicon.map(([word, ...spans]) => [word, spans]));
const rows = data.rows.map((row) => {
  const [task, , system, id, input, prediction, references, reason, failure, gap, ...scores] = row;
  return {
    content: JSON.stringify([task, ...row.slice(3)]),
    task: data.tasks[task],
    system: text(system),
    id: text(id),
    input: text(input),
    prediction: text(prediction),
    references: references.map(text),
    reason: text(reason),
    failure: text(failure),
    gap,
    scores,
  };
});

// A text in pieces, each with its ROUGE token, or with null where it is no word.
function* pieces(whole) {
  for (const word of whole.split(/([ \n]+)/)) {
    const spans = lexicon.get(word);
    if (!spans) {
      yield [word, word.trim() ? word : null];
      continue;
    }
    const characters = Array.from(word); // Spans count code points.
    let done = 0;
    for (let at = 0; at < spans.length; at += 3) {
      const [token, start, end] = spans.slice(at, at + 3);
      yield [characters.slice(done, start).join(""), null];
      yield [characters.slice(Math.max(done, start), end).join(""), token];
      done = end;
    }
    yield [characters.slice(done).join(""), null];
  }
}

function marked(row, whole, others) {
  if (!row.task.marks) return passage(whole);
  const shared = new Set(others.flatMap((other) => Array.from(pieces(other), ([, token]) => token)));
  shared.delete(null);
  const children = Array.from(pieces(whole), ([piece, token]) =>
    piece && shared.has(token) ? element("mark", "", piece) : piece,
  );
  return passage(whole, children);
}

const FOLD_ABOVE = 230; // Pixels: about ten lines.

function foldLongTexts(cards) {
  const all = cards.flatMap((one) => [...one.querySelectorAll(".field > div")]);
  for (const texts of all.filter((one) => one.offsetHeight > FOLD_ABOVE)) {
    const button = element("button", "unfold");
    button.onclick = () => {
      button.textContent = texts.classList.toggle("folded") ? "Show all" : "Show less";
    };
    button.onclick();
    texts.after(button);
  }
}

function card(alike) {
  const [row] = alike;
  const scores = row.task.scores
    .map((name, at) => [name, row.scores[at]])
    .filter(([name, value]) => value !== null || name !== "human")
    .map(([name, value]) => element("span", "score", `${name} `, element("b", "", value ?? "missing")));
  const item = data.tasks.length > 1 ? `${row.task.name} · ${row.id}` : row.id;
  const systems = alike.flatMap((one) => [", ", element("bdi", "", one.system)]).slice(1);
  const who = element("span", "who", element("b", "", ...systems), " ", element("bdi", "muted", item));
  const answer = row.prediction === null ? [] : [row.prediction];
  const fields = [
    ["Input", row.input === null ? [] : [passage(row.input)]],
    ["Answer", answer.map((whole) => marked(row, whole, row.references))],
    ["Reference", row.references.map((whole) => marked(row, whole, answer))],
    ["Judge", row.reason ? [passage(row.reason)] : []],
    ["Failure", row.failure ? [passage(row.failure)] : []],
  ].filter(([, children]) => children.length);
  const head = element("div", "head", who, element("span", "", ...scores));
  const body = element("div", "", ...fields.map(([name, children]) => field(name, ...children)));
  body.dir = direction([row.input, row.prediction, ...row.references].join(" "));
  return element("article", "", head, body);
}

function nameOf(at, otherwise) {
  const names = new Set(data.tasks.map((task) => task.scores[at]).filter(Boolean));
  return names.size > 1 ? otherwise : [...names][0];
}
const [metric, target] = [nameOf(0, "metric"), nameOf(1, "target")];
const compared = rows.some((row) => row.gap !== null);

// Gaps are in standard deviations. An order is a key that rises, and null comes last.
const negated = (value) => (value === null || value === undefined ? null : -value);
const orders = new Map([
  compared && ["Largest disagreement first", (row) => (row.gap === null ? null : -Math.abs(row.gap))],
  ["In file order", () => 0],
  ...[metric, target].flatMap((name, at) => [
    name && [`Lowest ${name} first`, (row) => row.scores[at] ?? null],
    name && [`Highest ${name} first`, (row) => negated(row.scores[at])],
  ]),
].filter(Boolean));
const filters = new Map([
  ["All answers", () => true],
  compared && [`${metric} well above ${target}`, (row) => row.gap > 1],
  compared && [`${metric} well below ${target}`, (row) => row.gap < -1],
  ["Missing or failed", (row) => row.failure || row.scores.slice(0, 2).includes(null)],
].filter(Boolean));

let groups = [];
const searchable = (whole) => whole.normalize("NFKC").toLowerCase().replaceAll("ي", "ی").replaceAll("ك", "ک");

function update() {
  const [task, system] = [byId("task").value, byId("system").value];
  const wanted = searchable(byId("search").value.trim());
  const holds = (row) => {
    row.all ??= searchable([row.id, row.input, row.prediction, ...row.references, row.reason].join("\n"));
    return row.all.includes(wanted);
  };
  const [passes, key] = [filters.get(byId("only").value), orders.get(byId("order").value)];
  const rank = (row) => key(row) ?? Number.MAX_VALUE;
  const matches = rows
    .filter((row) => (!task || row.task.name === task) && (!system || row.system === system))
    .filter((row) => passes(row) && (!wanted || holds(row)))
    .sort((first, second) => rank(first) - rank(second));
  // Systems that gave the same answer, with the same scores, share an entry.
  const alike = new Map();
  for (const row of matches) {
    if (!alike.has(row.content)) alike.set(row.content, []);
    alike.get(row.content).push(row);
  }
  groups = [...alike.values()];
  byId("shown").textContent = `${matches.length.toLocaleString("en")} of the listed answers match.`;
  byId("rows").replaceChildren();
  showMore(PAGE);
}

function showMore(count) {
  const list = byId("rows");
  const cards = groups.slice(list.children.length, list.children.length + count).map(card);
  list.append(...cards);
  foldLongTexts(cards);
  byId("more").hidden = list.children.length === groups.length;
}

function offer(id, names) {
  const distinct = [...new Set(names)];
  byId(id).append(...distinct.map((name) => new Option(name, name)));
  byId(id).hidden = distinct.length < 2;
  byId(id).onchange = update;
}

function saveChart(button) {
  const svg = new XMLSerializer().serializeToString(button.closest("figure").querySelector("svg"));
  const link = element("a");
  link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  link.download = `${button.dataset.name}.svg`;
  link.click();
}

offer("task", data.tasks.map((task) => task.name));
offer("system", rows.map((row) => row.system));
offer("only", filters.keys());
offer("order", orders.keys());
byId("search").oninput = update;
byId("more").onclick = () => showMore(5 * PAGE);
for (const button of document.querySelectorAll(".save")) button.onclick = () => saveChart(button);
window.onbeforeprint = () => document.querySelectorAll(".task").forEach((task) => (task.open = true));
update();
