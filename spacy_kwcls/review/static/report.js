// Editing a report's answer, and sending it.

import {act, complain, post} from "./page.js";
import {byName, searchable, setCode} from "./search.js";

const form = document.querySelector("#answer"), text = document.querySelector("#text");
const doubts = form.querySelector("#doubts"), {report, version, reason} = form.dataset;
const next = `/next?${new URLSearchParams({reason})}`;
const cards = () => [...form.querySelectorAll(".tumor")];
const on = (selector, handler) => form.querySelectorAll(selector).forEach(own => own.onclick = () => {
  text.focus({preventScroll: true});
  handler(own);
});
// The doubts that the reviewer has been stopped by once.
let despite = [];

function takeInHand(card) {
  cards().forEach(own => own.classList.toggle("current", own === card));
}

function prepare(card) {
  card.querySelectorAll(".code input").forEach(searchable);
  card.querySelectorAll("select").forEach(byName);
  card.addEventListener("focusin", () => takeInHand(card));
  card.querySelector(".remove").onclick = () => {
    card.remove();
    takeInHand(cards().at(-1));
    text.focus({preventScroll: true});
    check();
  };
}

function addCard() {
  const card = form.querySelector("template").content.firstElementChild.cloneNode(true);
  form.querySelector("#tumors").append(card);
  prepare(card);
  takeInHand(card);
  return card;
}

function tumorOf(card) {
  const value = name => {
    const field = card.elements[name];
    if (field.matches("input") && (!field.value || field.value !== field.dataset.code)) {
      throw Object.assign(new Error("Choose a code from the list first, or remove that tumour."), {field});
    }
    return field.value;
  };
  const subsite = value("subsite"), [histology, behavior] = value("morphology").split("/");
  return {subsite, histology, behavior, laterality: value("laterality"), grade: value("grade")};
}

function showDoubts(messages) {
  doubts.replaceChildren(...messages.map(textContent => Object.assign(document.createElement("li"), {textContent})));
}

async function check() {
  try {
    showDoubts((await post("/check", {version, tumors: cards().map(tumorOf)})).doubts);
  } catch {
    // A tumour that is half filled in is checked once it is whole.
  }
}

const decide = reportable => act(async () => {
  await Promise.all([...form.querySelectorAll(".code input")].map(input => input.settled));
  const own = [...form.querySelectorAll(".own input")].map(input => [input.name.slice("label:".length), input.value]);
  let tumors;
  try {
    tumors = reportable ? cards().map(tumorOf) : [];
  } catch (error) {
    error.field.focus();
    throw error;
  }
  const answer = await post(`/reports/${report}/decide`, {version, tumors, labels: Object.fromEntries(own), despite});
  if (answer.saved) return next;
  showDoubts(despite = answer.doubts);
  doubts.scrollIntoView({block: "nearest"});
  complain("Not saved yet: see the warning. Confirm again to save it as it is.");
});

on("#confirm", () => decide(true));
on("#unreportable", () => decide(false));
on("#skip", () => act(async () => (await post(`/reports/${report}/skip`, {version})) && next));
on("#add", () => addCard().elements.subsite.focus());
on(".alternative", ({dataset: {field, code, name}}) => {
  if (field.startsWith("label:")) form.elements[field].value = code;
  else setCode((form.querySelector(".current") ?? addCard()).elements[field], code, name);
});
form.onsubmit = event => event.preventDefault();
for (const kind of ["change", "coded"]) form.addEventListener(kind, () => { complain(""); check(); });

// J and K take the next tumour in hand, or the one before.
// With no tumour, a field's key makes one, or else what is typed next would be taken for keys.
document.addEventListener("keydown", ({key, target, ctrlKey, metaKey}) => {
  if (ctrlKey || metaKey || target.matches("input, select")) return;
  const step = {j: 1, k: -1}[key.toLowerCase()], all = cards();
  if (!all.length && /^[thlg]$/i.test(key) && form.querySelector("template")) addCard();
  if (!step || !all.length) return;
  const card = all.at((all.indexOf(form.querySelector(".current")) + step) % all.length);
  takeInHand(card);
  card.scrollIntoView({block: "nearest"});
}, {capture: true});

cards().forEach(prepare);
takeInHand(cards()[0]);
text.querySelector(".focus")?.scrollIntoView({block: "center"});
text.focus({preventScroll: true});
