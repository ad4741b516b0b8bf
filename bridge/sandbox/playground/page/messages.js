// Draws the threads of a space and their messages.

import { act, viewer } from "./api.js";
import { card, widgets } from "./cards.js";
import { awaitAnswer, quoteInDraft, replyIn } from "./composer.js";
import { byId, element, link, reconcile } from "./dom.js";
import { lines } from "./text.js";

export const actions = []; // the labels of the app's message actions

export function drawMessages(items) {
  // A DM is one running conversation, although Chat starts a thread for each message in it.
  const threads = Map.groupBy(items, (item) => (viewer.chat === "dm" ? "dm" : item.thread || item.id));
  reconcile(byId("threads"), [...threads].map(([id, inside]) => ({ id, inside })), thread);
}

function thread({ id, inside }, old) {
  const isThread = id.includes("/threads/");
  const reply = element("button", { className: "quiet reply", onclick: () => byId("text").focus() }, "Reply in thread");
  const made = old ?? element("section", { className: "thread" }, element("div"), isThread && reply);
  made.dataset.thread = id;
  made.onclick = ({ target }) => {
    if (!target.closest("button")) return;
    replyIn(isThread ? id : ""); // the next message belongs where the person last acted
    if (!target.closest(".action")) awaitAnswer();
  };
  reconcile(made.firstChild, inside, message);
  return made;
}

// Each part is redrawn by itself, so that Stop keeps the focus and the steps stay open while text arrives.
function message(item, old) {
  const made = old ?? element("article", {}, avatar(item), element("div", { className: "parts" }));
  made.className = `message${item.private ? " private" : ""}${item.progress ? " live" : ""}`;
  made.dataset.name = item.name ?? "";
  const { sender, fromApp, time, edited, quote, steps, spans, citations, files, cards, sources, name, progress } = item;
  const parts = [
    { id: "head", sender, fromApp, time, edited, isPrivate: item.private, name },
    quote && { id: "quote", ...quote },
    steps?.length && { id: "steps", steps, live: Boolean(progress) },
    spans.length && { id: "text", spans, citations, fromApp },
    files?.length && { id: "files", files },
    cards?.length && { id: "cards", cards, name },
    sources?.length && { id: "sources", sources },
    item.widgets?.length && { id: "widgets", items: item.widgets, name },
    progress && { id: "progress", progress, stream: item.stoppable && item.id },
  ];
  const hadFocus = made.contains(document.activeElement);
  reconcile(made.lastChild, parts.filter(Boolean), (part, before) => PARTS[part.id](part, before));
  if (hadFocus && !made.contains(document.activeElement)) {
    made.tabIndex = -1;
    made.focus({ preventScroll: true });
  }
  if (fromApp && !progress) byId("announcer").textContent = spans.map((span) => span.text).join("").slice(0, 300);
  return made;
}

function avatar({ fromApp, sender }) {
  if (fromApp) return element("img", { className: "avatar", src: "icon.svg", alt: "" });
  return element("span", { className: `avatar of-${sender[0].toLowerCase()}`, ariaHidden: "true" }, sender[0]);
}

const clock = (time) => new Date(time * 1000).toLocaleTimeString([], { timeStyle: "short" });

function messageActions(name, sender, isPrivate) {
  const action = (label, onclick) => element("button", { className: "quiet action", onclick }, label);
  return element(
    "span",
    { className: "actions" },
    !isPrivate && action("Quote", () => quoteInDraft(name, sender)),
    actions.map((label) => action(label, () => act("action", { message: name, label }))),
  );
}

// How to draw each part of a message. A function also gets the part's old element, if it has one.
const PARTS = {
  head: ({ sender, fromApp, time, edited, isPrivate, name }) =>
    element(
      "header",
      {},
      element("b", {}, sender),
      fromApp && element("span", { className: "badge" }, "App"),
      element("small", {}, [time && clock(time), edited && "edited", isPrivate && "only you see this"].filter(Boolean).join(" · ")),
      name && messageActions(name, sender, isPrivate),
    ),
  quote: ({ sender, text }) => element("blockquote", {}, element("b", {}, sender), " ", text),
  steps({ steps, live }, old) {
    const made = old ?? element("details", { className: "steps" }, element("summary"), element("ol"));
    made.firstChild.textContent = `${steps.length} ${steps.length === 1 ? "step" : "steps"}${live ? ` · ${steps.at(-1).title}` : ""}`;
    const rows = steps.map(({ title, description }) => element("li", {}, title, " ", element("small", {}, description)));
    made.lastChild.replaceChildren(...rows);
    return made;
  },
  text: ({ spans, citations, fromApp }) =>
    element("div", { className: "text" }, fromApp ? lines(spans, citations) : spans[0].text),
  files: ({ files }) => element("div", { className: "buttons" }, files.map((name) => element("span", { className: "file" }, name))),
  cards: ({ cards, name }) => element("div", {}, cards.map((each) => card(each, name))),
  sources: ({ sources }) =>
    element(
      "div",
      { className: "sources" },
      element("small", {}, "Sources"),
      sources.map(({ title, uri }) => link(uri, {}, title)),
    ),
  widgets: ({ items, name }) => element("div", {}, widgets(items, name)),
  progress({ progress, stream }, old) {
    const stop = stream && element("button", { onclick: () => act("stop", { stream }) }, "Stop");
    const made = old ?? element("div", { className: "progress" }, element("span"), stop);
    made.firstChild.textContent = progress;
    return made;
  },
};
