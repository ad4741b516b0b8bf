// The guide: it says what to do next in the story, and brings the card for that into view.

import { act } from "./api.js";
import { sendTo, view } from "./composer.js";
import { byId } from "./dom.js";

const guide = byId("guide");
const button = byId("guide-button");
let shownTarget = ""; // the page scrolls to each target once, so that the visitor can still look around

// `returnToStory` switches the page to the person and the space that the story needs.
export function drawGuide(guidance, returnToStory) {
  const stage = guidance?.stage ?? "hidden";
  guide.hidden = stage === "hidden";
  guide.dataset.stage = stage;
  byId("start-story").hidden = !guide.hidden;
  if (!guidance) return;

  const { number, total, title, text } = guidance;
  setText("guide-count", number ? `Step ${number} of ${total}` : "");
  setText("guide-title", title);
  setText("guide-text", text);
  const card = markTarget(guidance);
  drawButton(guidance, card, returnToStory);

  const target = card ? `${guidance.message} ${guidance.action}` : "";
  if (card && target !== shownTarget) view.resume(card);
  shownTarget = target;
}

// A screen reader announces each new text node, even if its words are the same.
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// Outlines the message and the button that the guide points at, and returns that message's element.
function markTarget({ message, action }) {
  const card = [...document.querySelectorAll(".message")].find((each) => message && each.dataset.name === message);
  const next = action && card?.querySelector(`button[data-action="${action}"]`);
  for (const each of document.querySelectorAll(".pointed-at")) each.classList.remove("pointed-at");
  card?.classList.add("pointed-at");
  if (next) {
    next.classList.add("pointed-at");
    const menu = next.closest("details");
    if (menu) menu.open = true;
  }
  return card;
}

function drawButton({ send, thread, button: label, request }, card, returnToStory) {
  let onclick = null;
  if (send) {
    label = `Send “${send}”`;
    onclick = () => sendTo(thread, send);
  } else if (request) {
    onclick = request === "return" ? returnToStory : () => act("story", { request });
  } else if (card) {
    label = "Show me";
    onclick = () => {
      view.resume(card);
      card.querySelector("button.pointed-at")?.focus({ preventScroll: true });
    };
  }
  // While there is nothing to do, the button stays in place, so that it keeps the keyboard's focus.
  button.textContent = onclick ? label : "One moment…";
  button.ariaDisabled = String(!onclick);
  button.className = send || request ? "primary" : "";
  button.onclick = onclick;
}

byId("start-story").onclick = () => act("story", { request: "start" });
byId("leave-story").onclick = () => act("story", { request: "leave" });
