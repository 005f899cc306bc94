"use strict";
// Data reaches the page only as text nodes, so markup in a response stays text.
const PAGE = 20, LAST_TURNS = 4;
const tables = JSON.parse(document.getElementById("data").textContent);
const control = (id) => document.getElementById(id);
let page = 0;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function offer(id, texts, chosen = 0) {
  control(id).replaceChildren(...texts.map((text) => new Option(text)));
  control(id).selectedIndex = Math.min(chosen, texts.length - 1);
}

// Each filter has a name, and a test of A's and B's answers: [parts, right, note, evidence, score].
function filters({ right, ranks, metric }) {
  // Two rankings disagree when their first items do.
  const gist = ([parts]) => (ranks ? parts.slice(0, 1) : parts).join();
  const better = (x, y) => x[4] !== null && y[4] !== null && x[4] > y[4];
  return [
    ["all examples", () => true],
    ["A and B disagree", (x, y) => gist(x) !== gist(y)],
    ...(right ? [[`only A ${right}`, (x, y) => x[1] && !y[1]], [`only B ${right}`, (x, y) => y[1] && !x[1]]] : []),
    [`A is better on ${metric}`, better],
    [`B is better on ${metric}`, (x, y) => better(y, x)],
  ];
}

const chosenTable = () => tables[control("table").selectedIndex];

function chooseTable() {
  const table = chosenTable();
  offer("a", table.systems);
  offer("b", table.systems, 1);
  offer("filter", filters(table).map(([name]) => name));
  offer("field", ["nothing", ...table.fields.map(([name]) => name)]);
  chooseField();
}

function chooseField() {
  const [, values] = chosenTable().fields[control("field").selectedIndex - 1] ?? [null, []];
  offer("slice", ["all", ...values]);
  control("slice").disabled = !values.length;
}

function matching(table) {
  const [a, b, filter, field, slice] = ["a", "b", "filter", "field", "slice"].map((id) => control(id).selectedIndex);
  const words = control("search").value.toLowerCase();
  const [, passes] = filters(table)[filter];
  const text = (example) => [
    example.id,
    ...table.dialogues[example.dialogue].slice(0, example.turns).map((turn) => turn[1]),
    ...[example.label, ...example.answers.map((answer) => answer[0])].flat().map((place) => table.texts[place]),
  ].join("\n").toLowerCase();
  return table.examples
    .filter((example) => !slice || example.slices[field - 1] === slice - 1)
    .filter((example) => passes(example.answers[a], example.answers[b]) && (!words || text(example).includes(words)));
}

function card(table, example) {
  const spelled = (places) => places.map((place) => table.texts[place]).join(table.separator) || "(nothing)";
  const line = (className, who, ...rest) => element("p", className, element("b", "", who), ...rest);
  const folded = (title, lines) => lines.length ? [element("details", "", element("summary", "", title), ...lines)] : [];
  const turns = table.dialogues[example.dialogue].slice(0, example.turns).map(([who, text]) => line("", who, text));
  const earlier = turns.splice(0, Math.max(turns.length - LAST_TURNS, 0));
  const answers = example.answers.flatMap(([parts, right, note, evidence], system) => [
    line(right === null ? "answer" : `answer ${right ? "right" : "wrong"}`, table.systems[system],
      spelled(parts), " ", element("small", "", note)),
    ...folded("what it used", evidence.map((place) => element("p", "", table.texts[place]))),
  ]);
  return element("article", "", element("h3", "", example.id),
    element("div", "context", ...folded(`${earlier.length} earlier turns`, earlier), ...turns),
    element("div", "", line("label", "label", spelled(example.label)), ...answers));
}

function show(wanted) {
  const table = chosenTable(), found = matching(table);
  page = wanted;
  const shown = found.slice(page * PAGE, (page + 1) * PAGE);
  control("examples").replaceChildren(...shown.map((example) => card(table, example)));
  control("count").textContent = found.length
    ? `${page * PAGE + 1} to ${page * PAGE + shown.length} of ${found.length}, from each system's first seed`
    : "No example matches.";
  control("previous").disabled = page === 0;
  control("next").disabled = (page + 1) * PAGE >= found.length;
}

offer("table", tables.map((table) => table.title));
control("table").addEventListener("change", chooseTable);
control("field").addEventListener("change", chooseField);
for (const event of ["change", "input"]) {
  document.forms[0].addEventListener(event, ({ target }) => {
    if ((target.id === "search") === (event === "input")) show(0);
  });
}
document.forms[0].addEventListener("submit", (event) => event.preventDefault());
control("previous").addEventListener("click", () => show(page - 1));
control("next").addEventListener("click", () => show(page + 1));
chooseTable();
show(0);
