// A citation's card, shown on hover, focus or a tap.

import { byId, element, link } from "./dom.js";

const MARGIN = 8;
const CROSSING_MILLISECONDS = 200; // for the pointer to get from the text to the card
const card = byId("citation");
let frame;

export function citation(sources, content) {
  const anchor = element("span", { className: "cited", tabIndex: 0 }, content);
  anchor.setAttribute("aria-describedby", card.id);
  anchor.onmouseenter = anchor.onfocus = anchor.onclick = () => {
    card.replaceChildren(...sources.map(describe));
    card.hidden = false;
    keepBeside(anchor, performance.now());
  };
  return anchor;
}

// Keeps the card beside its text, and hides it once neither is pointed at. This runs in every frame, since no
// event says that the text was redrawn or has scrolled away.
function keepBeside(anchor, wantedAt) {
  cancelAnimationFrame(frame);
  const [box, view, now] = [anchor.getBoundingClientRect(), byId("scroller").getBoundingClientRect(), performance.now()];
  if (box.bottom > view.top && box.top < view.bottom) {
    if (anchor.matches(":hover, :focus-visible") || card.matches(":hover")) wantedAt = now;
    const below = box.bottom + MARGIN + card.offsetHeight < innerHeight;
    card.style.top = `${below ? box.bottom + MARGIN : box.top - MARGIN - card.offsetHeight}px`;
    card.style.left = `${Math.max(MARGIN, Math.min(box.left, innerWidth - card.offsetWidth - MARGIN))}px`;
  }
  card.hidden ||= now - wantedAt > CROSSING_MILLISECONDS;
  if (!card.hidden) frame = requestAnimationFrame(() => keepBeside(anchor, wantedAt));
}

function describe({ title, uri, snippet, footer }) {
  return element(
    "div",
    {},
    link(uri, {}, title),
    snippet?.text && element("p", {}, snippet.text),
    footer && element("small", {}, footer.text),
  );
}

addEventListener("keydown", (event) => event.key === "Escape" && (card.hidden = true));
