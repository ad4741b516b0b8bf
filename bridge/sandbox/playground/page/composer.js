// The message box, its files and quote, and the scripted messages above it.

import { act, viewer } from "./api.js";
import { byId, element, reconcile } from "./dom.js";
import { follower } from "./scrolling.js";

export const view = follower(byId("scroller"));
const text = byId("text");
const drafts = {}; // one for each person in each space
let draft = { text: "", files: [], to: { thread: "" } };
let sending = Promise.resolve();

export function openDraft() {
  draft = drafts[`${viewer.person} ${viewer.chat}`] ??= { text: "", files: [], to: { thread: "" } };
  drawDraft();
}

export function drawDraft() {
  const { thread } = draft.to;
  if (text.value !== draft.text) text.value = draft.text;
  text.placeholder = thread ? "Reply" : viewer.chat === "dm" ? "Ask, or type /help" : "Ask in a new thread";
  byId("leave-thread").hidden = !thread;
  byId("remove-quote").hidden = !draft.quote;
  byId("remove-quote").textContent = draft.quote ? `Quoting ${draft.quote.sender} · remove` : "";
  for (const each of document.querySelectorAll(".thread")) each.classList.toggle("chosen", each.dataset.thread === thread);
  reconcile(byId("attached"), draft.files.map(({ name }, id) => ({ id, name })), fileChip);
}

function fileChip({ id, name }) {
  const onclick = () => {
    draft.files.splice(id, 1);
    drawDraft();
  };
  return element("button", { type: "button", onclick }, `${name} · remove`);
}

export function replyIn(thread) {
  draft.to = { thread };
  drawDraft();
}

// Scrolls to the end of the thread in which the person has just acted, since the reply will appear there.
export function awaitAnswer() {
  view.resume(document.querySelector(".thread.chosen:not(:last-child)"));
}

// Makes the next message quote another.
export function quoteInDraft(name, sender) {
  draft.quote = { name, sender };
  drawDraft();
  text.focus();
}

// Sends a ready-made message to a thread, or to a new one, and leaves the draft's text as it is.
export function sendTo(thread, message) {
  replyIn(thread);
  send(message, []);
}

export function drawStarters(starters) {
  byId("starters").hidden = !starters.length;
  const starter = ({ label, message }) => element("button", { title: message, onclick: () => sendTo("", message) }, label);
  reconcile(byId("starter-buttons"), starters.map((each) => ({ id: each.label, ...each })), starter);
}

// Messages are sent one at a time, so that a quick second one goes to the thread that the first began.
function send(message, files, quote) {
  const [to, from] = [draft.to, { ...viewer }];
  awaitAnswer();
  sending = sending.then(async () => {
    const body = new FormData();
    body.append("text", message);
    body.append("thread", to.thread);
    body.append("quote", quote?.name ?? "");
    for (const file of files) body.append("files", file);
    const reply = await act("send", body, from);
    if (reply && from.chat !== "dm") to.thread = reply.thread;
    drawDraft();
    return reply;
  });
  return sending;
}

byId("composer").onsubmit = async (event) => {
  event.preventDefault();
  const [own, { text: message, files, quote }] = [draft, draft];
  if (!message.trim() && !files.length) return;
  Object.assign(own, { text: "", files: [], quote: null });
  drawDraft();
  if (await send(message, files, quote)) return;
  // It wasn't sent, so it goes back into the box.
  Object.assign(own, { text: own.text || message, files: [...files, ...own.files], quote: own.quote ?? quote });
  drawDraft();
};
text.oninput = () => (draft.text = text.value);
text.onkeydown = (event) => {
  if (event.key === "Escape") replyIn("");
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("composer").requestSubmit();
};
byId("files").onchange = ({ target }) => {
  draft.files.push(...target.files);
  target.value = "";
  drawDraft();
};
byId("starters").open = innerHeight > 480; // a phone on its side needs the room for messages
byId("remove-quote").onclick = () => {
  draft.quote = null;
  drawDraft();
  text.focus();
};
byId("attach").onclick = () => byId("files").click();
byId("leave-thread").onclick = () => {
  replyIn("");
  text.focus();
};
