"use strict";
// Data reaches the page only as text nodes, so markup in a message or a reply stays text.
const SHOWN_ITEMS = 5;
const control = (id) => document.getElementById(id);
// Each model hears the same user, and only its own replies.
let talks = [];

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const list = (tag, className, texts) => element(tag, className, ...texts.map((text) => element("li", "", text)));
const titles = (items) => items.map((item) => item.title);

function describe({ text, items, filters, found, sentence, demonstrations }) {
  const parts = [];
  if (text !== undefined) parts.push(element("p", "reply", text || "(no reply)"));
  if (items) parts.push(list("ol", "items", titles(items)));
  if (filters) {
    const lines = Object.entries(filters).map(([key, values]) => `${key}: ${values.join(" | ")}`);
    parts.push(list("ul", "filters", lines.length ? lines : ["no filters"]));
  }
  if (found) parts.push(element("p", "aside found", `Linked: ${[...titles(found.items), ...found.entities].join("; ") || "nothing"}`));
  if (sentence) parts.push(element("p", "aside sentence", `Sentence: ${sentence}`));
  if (demonstrations) parts.push(element("details", "", element("summary", "", "Demonstrations"), list("ul", "", demonstrations)));
  return parts;
}

// A message that got no answer is left out of the talk, so that the next one can be answered.
async function answer(talk, content, place) {
  const messages = [...talk.messages, { role: "user", content }];
  try {
    const body = JSON.stringify({ messages, depth: SHOWN_ITEMS });
    const response = await fetch(`.${talk.path}`, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    const reply = await response.json();
    if (!response.ok) throw new Error(reply.error);
    talk.messages = reply.text ? [...messages, { role: "assistant", content: reply.text }] : messages;
    place.replaceChildren(...describe(reply));
  } catch (error) {
    place.replaceChildren(element("p", "error", `No answer. ${error.message}`));
  }
}

async function send(event) {
  event.preventDefault();
  const content = control("message").value.trim();
  if (!content) return;
  control("message").value = "";
  control("send").disabled = true;
  const places = talks.map(() => element("div", "answer", element("p", "aside", "…")));
  const round = element("section", "", element("p", "said", content), element("div", "columns", ...places));
  control("rounds").append(round);
  round.scrollIntoView();
  await Promise.all(talks.map((talk, at) => answer(talk, content, places[at])));
  round.scrollIntoView();
  control("send").disabled = false;
  control("message").focus();
}

function restart(models) {
  talks = models.map(({ path }) => ({ path, messages: [] }));
  control("rounds").replaceChildren();
  control("message").focus();
}

async function start() {
  const { models } = await (await fetch("health")).json();
  const heading = ({ name, folder, tasks }) => element("div", "", element("h2", "", name), element("p", "aside", `${folder}/ · ${tasks.join(", ")}`));
  control("models").replaceChildren(...models.map(heading));
  control("form").addEventListener("submit", send);
  control("restart").addEventListener("click", () => restart(models));
  restart(models);
  control("send").disabled = false;
}

start();
