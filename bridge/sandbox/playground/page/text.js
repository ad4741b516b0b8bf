// Draws spans: styled text, mentions, links and citations, laid out as lines.

import { citation } from "./citations.js";
import { element, link } from "./dom.js";

const TAGS = { bold: "b", italic: "i", strike: "s", underline: "u", code: "code", block: "span" };
// The fake Chat writes a list's indentation and markers, and a quote's bar, as spans of their own.
const LEAD = /^(?: |│ )*(?:• |\d+\. )?$/;

export function inline(spans = [], citations = {}) {
  return spans.map((span) => {
    const styled = (span.styles ?? []).reduce((inner, style) => element(TAGS[style], {}, inner), span.text);
    if (span.mention) return element("span", { className: "mention" }, styled);
    if (span.colour) return coloured(span.colour, span.link ? link(span.link, {}, styled) : styled);
    if (citations[span.citation]?.length) return citation(citations[span.citation], styled);
    return span.link ? link(span.link, {}, styled) : styled;
  });
}

// Google doesn't say that Chat's dark theme adjusts a card's colours, so both themes get the colour as given.
function coloured(colour, content) {
  const made = element("span", { className: "coloured" }, content);
  made.style.color = colour;
  return made;
}

// Draws a card's paragraph. Neighbouring spans from within <pre> share one code block.
export function paragraph(spans = []) {
  const runs = [];
  for (const { styles = [], ...span } of spans) {
    const isBlock = styles.includes("block");
    if (runs.at(-1)?.isBlock !== isBlock) runs.push({ isBlock, spans: [] });
    runs.at(-1).spans.push({ ...span, styles });
  }
  const drawn = runs.map((run) => element(run.isBlock ? "pre" : "p", {}, inline(run.spans)));
  return element("div", { className: "paragraph" }, drawn);
}

export function lines(spans, citations) {
  const all = [[]];
  for (const span of spans) {
    const pieces = isCodeBlock(span) ? [span.text] : span.text.split("\n");
    pieces.forEach((text, index) => {
      if (index) all.push([]);
      if (text) all.at(-1).push({ ...span, text });
    });
  }
  return all.map((line) => drawLine(line, citations));
}

const isCodeBlock = (span) => span.styles?.includes("code") && span.text.includes("\n");

function drawLine(spans, citations) {
  let lead = "";
  while (spans.length && !spans[0].styles && LEAD.test(spans[0].text)) lead += spans.shift().text;
  if (!spans.length && !lead.trim()) return element("div", { className: "gap" });
  const marker = lead.match(/(•|\d+\.) $/)?.[1];
  const content = spans.some(isCodeBlock)
    ? element("pre", { tabIndex: 0 }, inline(spans))
    : element("span", {}, inline(spans, citations));
  const line = element("div", { className: "line" }, marker && element("span", { className: "marker" }, marker), content);
  line.classList.toggle("quote", lead.includes("│"));
  line.style.marginLeft = `${lead.match(/^ */)[0].length * 0.5}em`;
  return line;
}
