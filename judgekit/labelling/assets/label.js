const { questions, shared } = data;
let position = nextOpen(0);
let saving = false;

// Skipped answers come round again at the end.
function nextOpen(start) {
  const later = questions.findIndex((question, at) => at >= start && question.verdict === null);
  const any = later >= 0 ? later : questions.findIndex((question) => question.verdict === null);
  return any >= 0 ? any : questions.length;
}

function show() {
  const done = questions.filter((question) => question.verdict !== null).length;
  byId("count").textContent = `${done} of ${questions.length} saved`;
  Object.assign(byId("progress"), { max: questions.length, value: done });
  const question = questions[position];
  if (!question) {
    const message = "All labelled. Press Ctrl-C in the terminal for the next step.";
    byId("question").replaceChildren(element("h2", "", message));
    byId("question").dir = "ltr";
    byId("choices").replaceChildren();
    return;
  }
  const { instructions, choices } = shared[question.scale];
  // A rubric's lines are wrapped for its file; only paragraphs and grades start a new one here.
  byId("instructions").replaceChildren(passage(instructions.replace(/(?<=\S)\n(?!\n|\S+:|-)/g, " ")));
  const { fields } = shared[question.context];
  const texts = fields.flatMap(([, own]) => own);
  const context = fields.map(([name, own]) => field(name, ...own.map((text) => passage(text))));
  const answer = field("Answer", passage(question.prediction));
  answer.id = "answer";
  byId("question").replaceChildren(...context, answer);
  byId("question").dir = direction([...texts, question.prediction].join(" "));
  byId("choices").replaceChildren(
    ...choices.map(([word, key]) => {
      const hint = key && key !== word ? [" ", element("kbd", "", key)] : [];
      const button = element("button", "", word, ...hint);
      button.setAttribute("aria-pressed", question.verdict === word);
      button.onclick = () => save(word);
      return button;
    }),
  );
}

// The page moves on only once the label is on disk.
async function save(verdict) {
  if (saving) return;
  saving = true;
  const question = questions[position];
  try {
    const body = JSON.stringify({ key: question.key, verdict });
    const response = await fetch(location.pathname, { method: "POST", body }).catch(() => {
      throw new Error("judgekit label has stopped. Run it again and open the address it prints.");
    });
    if (!response.ok) throw new Error(await response.text());
    question.verdict = verdict;
    position = nextOpen(position + 1);
    byId("problem").textContent = "";
    show();
  } catch (error) {
    byId("problem").textContent = `Not saved: ${error.message}`;
  }
  saving = false;
}

function move(step) {
  if (saving) return;
  position = Math.max(0, position + step);
  if (position >= questions.length) position = nextOpen(0);
  show();
}

byId("back").onclick = () => move(-1);
byId("skip").onclick = () => move(1);
document.onkeydown = (event) => {
  // A key held down must not label answers unseen.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "ArrowLeft") return move(-1);
  if (event.key === "ArrowRight") return move(1);
  const choices = questions[position] ? shared[questions[position].scale].choices : [];
  const typed = event.key.toLowerCase();
  // On a Persian keyboard the Y key types another letter, and on a French one the 1 key a sign.
  const placed = /^[a-z0-9]$|../.test(typed) ? typed : event.code.replace(/^(Key|Digit)/, "").toLowerCase();
  const choice = choices.find(([, key]) => key === typed) ?? choices.find(([, key]) => key === placed);
  if (choice) save(choice[0]);
};
show();
