// Showing a question

const { questions, shared, visited } = data;
const ahead = [];
const byAnswer = new Map();
questions.forEach(({ answer }, at) => byAnswer.set(answer, [...(byAnswer.get(answer) ?? []), at]));
const isOpen = (question) => question.verdict === null;
let position = nextOpen(0);

// Skipped questions come round again at the end.
function nextOpen(start) {
  const later = questions.findIndex((question, at) => at >= start && isOpen(question));
  const any = later >= 0 ? later : questions.findIndex(isOpen);
  return any >= 0 ? any : questions.length;
}

// A pane that already shows this content is left alone, so that it keeps its scroll position.
function fill(id, content, build) {
  const pane = byId(id);
  if (pane.dataset.content === String(content)) return;
  pane.dataset.content = content;
  pane.replaceChildren(...build());
  pane.hidden = !pane.children.length;
  pane.scrollTop = 0;
}

function titled(name, texts) {
  const title = name.replaceAll("_", " ") + (texts.length > 1 ? ` (${texts.length})` : "");
  const paragraphs = texts.map(writing);
  return element("div", "", directed("h2", "", paragraphs[0].dir || "ltr", element("bdi", "", title)), ...paragraphs);
}

function button(action, ...children) {
  return Object.assign(element("button", "", ...children), { onclick: action });
}

function showCount() {
  const labels = questions.filter((question) => !isOpen(question)).length;
  const answers = [...byAnswer.values()].filter((own) => !own.some((at) => isOpen(questions[at]))).length;
  byId("count").textContent =
    byAnswer.size === questions.length
      ? `${labels} of ${questions.length} saved`
      : `${answers} of ${byAnswer.size} answers finished · ${labels} of ${questions.length} labels saved`;
  Object.assign(byId("progress"), { max: questions.length, value: labels });
}

function show() {
  showCount();
  const question = questions[position];
  byId("back").disabled = !visited.some((at) => at !== position);
  byId("skip").disabled = !question;
  byId("remove").disabled = !question || isOpen(question);
  if (!question) {
    fill("answer", "none", () => [element("p", "", "All labelled. Press Ctrl-C in the terminal for the next step.")]);
    for (const id of ["context", "instructions"]) fill(id, "none", () => []);
    for (const id of ["criteria", "choices"]) byId(id).replaceChildren();
    return;
  }
  const { instructions, criterion, choices } = shared[question.scale];
  // A rubric's lines are wrapped for its file. Here only a paragraph or a grade starts a new line.
  const unwrapped = (text) => text.trim().replace(/(?<=\S)\n(?!\n|\S+:|-)/g, " ").replace(/\n\s*\n/g, "\n");
  fill("instructions", question.scale, () => [criterion, instructions].filter(Boolean).map(unwrapped).map(writing));
  fill("context", question.context, () => shared[question.context].fields.map(([name, texts]) => titled(name, texts)));
  fill("answer", question.answer, () => [titled("answer", [shared[question.answer].text])]);
  byId("criteria").replaceChildren(
    ...byAnswer.get(question.answer).map((at) => {
      const { scale, verdict } = questions[at];
      const given = verdict === null ? [] : [": ", element("bdi", "", verdict)];
      const tab = button(() => move(at), element("bdi", "", shared[scale].name), ...given);
      tab.setAttribute("aria-current", at === position);
      return tab;
    }),
  );
  byId("choices").replaceChildren(
    ...choices.map(([word, key]) => {
      const hint = key && key !== word ? [" ", element("kbd", "", key)] : [];
      const choice = button((event) => choose(word, event), element("bdi", "", word), ...hint);
      choice.setAttribute("aria-pressed", question.verdict === word);
      return choice;
    }),
  );
}

function say(saved, problem = "") {
  byId("saved").textContent = saved;
  byId("problem").textContent = problem;
}

// Labelling and moving

const DOUBLE_PRESS_MS = 300;
let saving = false;
let last = { verdict: null, time: -Infinity };

// The second half of a double click or a double key press would label a question unseen.
function choose(verdict, event) {
  const isSoon = event.timeStamp - last.time < DOUBLE_PRESS_MS;
  if (event.detail > 1 || (isSoon && (verdict === last.verdict || event.type === "click"))) return;
  last = { verdict, time: event.timeStamp };
  save(verdict);
}

// The page moves on only once the label is on disk. A verdict of null removes the label.
async function save(verdict) {
  if (saving) return;
  saving = true;
  const question = questions[position];
  try {
    const body = JSON.stringify({ key: question.key, verdict, shown: question.verdict });
    const response = await fetch(location.pathname, { method: "POST", body }).catch(() => {
      throw new Error("judgekit label has stopped. Run it again and open the address it prints.");
    });
    if (!response.ok && response.status !== 409) throw new Error(await response.text());
    question.verdict = (await response.json()).verdict;
    if (!response.ok) {
      const change = isOpen(question) ? "removed this label" : `labelled this “${question.verdict}”`;
      throw new Error(`another tab or sheet has ${change}. Choose again to replace that, or skip.`);
    }
    if (verdict === null) {
      say("Removed the label.");
    } else {
      say(`Saved “${verdict}” for ${shared[question.scale].name}.`);
      // The rest of an answer's criteria come before any other answer.
      const rest = byAnswer.get(question.answer).find((at) => at > position && isOpen(questions[at]));
      leaveFor(rest ?? ahead.findLast((at) => isOpen(questions[at] ?? {})) ?? nextOpen(position + 1));
      ahead.length = 0;
    }
  } catch (error) {
    say("", `Not saved: ${error.message}`);
  }
  saving = false;
  show();
}

function leaveFor(next) {
  if (next !== position) visited.push(position);
  position = next;
}

function move(next) {
  if (saving) return;
  leaveFor(next);
  say("");
  show();
}

// Back retraces the questions that were shown, and Skip then goes forward through them again.
function back() {
  while (visited.at(-1) === position) visited.pop();
  if (saving || !visited.length) return;
  ahead.push(position);
  position = visited.pop();
  say("");
  show();
}

function skip() {
  if (!saving && questions[position]) move(ahead.pop() ?? nextOpen(position + 1));
}

function remove() {
  if (!byId("remove").disabled) save(null);
}

const MOVES = { ArrowLeft: back, ArrowRight: skip, Delete: remove, Backspace: remove };
byId("back").onclick = back;
byId("skip").onclick = skip;
byId("remove").onclick = remove;
document.onkeydown = (event) => {
  // A key held down must not label answers unseen.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in MOVES) return MOVES[event.key]();
  const choices = questions[position] ? shared[questions[position].scale].choices : [];
  const typed = event.key.toLowerCase();
  // On a Persian keyboard the Y key types another letter, and on a French one the 1 key a sign.
  const placed = /^[a-z0-9]$|../.test(typed) ? typed : event.code.replace(/^(Key|Digit)/, "").toLowerCase();
  const choice = choices.find(([, key]) => key === typed) ?? choices.find(([, key]) => key === placed);
  if (choice) choose(choice[0], event);
};
show();
