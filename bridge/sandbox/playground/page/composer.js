// The message box, its files, and the scripted turns above it.

import { act, seat } from "./api.js";
import { byId, element, reconcile } from "./dom.js";
import { follower } from "./following.js";

export const view = follower(byId("scroller"));
const text = byId("text");
const drafts = {}; // one for each person in each space
let draft = { text: "", files: [], to: { thread: "" } };
let sending = Promise.resolve();

export function openDraft() {
  draft = drafts[`${seat.person} ${seat.place}`] ??= { text: "", files: [], to: { thread: "" } };
  drawDraft();
}

export function drawDraft() {
  const { thread } = draft.to;
  if (text.value !== draft.text) text.value = draft.text;
  text.placeholder = thread ? "Reply" : seat.place === "dm" ? "Ask, or type /help" : "Ask in a new thread";
  byId("leave-thread").hidden = !thread;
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

// What the person has just done is answered at the end of its thread, which need not be the last.
export function awaitAnswer() {
  view.resume(document.querySelector(".thread.chosen:not(:last-child)"));
}

export function offerStarters(starters) {
  byId("starters").hidden = !starters.length;
  byId("starters").open = innerHeight > 480; // a phone on its side needs the room for messages
  for (const { label, message } of starters) {
    const onclick = () => {
      replyIn("");
      send(message, []);
    };
    byId("starters").append(element("button", { title: message, onclick }, label));
  }
}

// One at a time, so that a quick second message goes to the thread that the first began.
function send(message, files) {
  const [to, from] = [draft.to, { ...seat }];
  awaitAnswer();
  sending = sending.then(async () => {
    const body = new FormData();
    body.append("text", message);
    body.append("thread", to.thread);
    for (const file of files) body.append("files", file);
    const reply = await act("send", body, from);
    if (reply && from.place !== "dm") to.thread = reply.thread;
    drawDraft();
    return reply;
  });
  return sending;
}

byId("composer").onsubmit = async (event) => {
  event.preventDefault();
  const [own, { text: message, files }] = [draft, draft];
  if (!message.trim() && !files.length) return;
  Object.assign(own, { text: "", files: [] });
  drawDraft();
  if (await send(message, files)) return;
  Object.assign(own, { text: own.text || message, files: [...files, ...own.files] });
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
byId("attach").onclick = () => byId("files").click();
byId("leave-thread").onclick = () => {
  replyIn("");
  text.focus();
};
