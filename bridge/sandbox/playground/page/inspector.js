// The inspector: its timeline, its switches, the choice of rule, and the button that kills the bridge.

import { act, showNotice } from "./api.js";
import { byId, element, reconcile } from "./dom.js";
import { follower } from "./scrolling.js";

const CAUSES = { earned: "Broke a rule: ", injected: "", circumstance: "Refused: " };
const switches = [...document.querySelectorAll("[role=switch]")];
const ruleMenu = byId("rule");
const changing = new Set(); // controls whose new value is on its way to the server
const view = follower(byId("timeline-scroller"));

export function drawInspector({ timeline, switches: positions, unavailable, rule, bridgeUp }) {
  view.redraw(() => reconcile(byId("timeline"), timeline, row));
  for (const input of switches) {
    const about = input.parentNode.querySelector("small");
    about.dataset.usual ??= about.textContent;
    about.textContent = unavailable[input.name] ?? about.dataset.usual;
    input.disabled = input.name in unavailable;
    if (!changing.has(input)) input.checked = positions[input.name];
  }
  if (!changing.has(ruleMenu)) ruleMenu.value = rule;
  byId("bridge-state").textContent = bridgeUp ? "Bridge running" : "Bridge starting…";
  byId("bridge-state").classList.toggle("down", !bridgeUp);
}

function row({ id, time, source, title, about, status, tokenSent, tokenGot, refused, cause }, old) {
  const when = element("time", {}, `${time.toFixed(1)}s`);
  if (source === "Note") return element("li", { className: "note" }, when, title);
  const tokens = (tokenSent || tokenGot) && `${tokenSent ?? ""} → ${tokenGot || "end"}`.replaceAll("token-", "t");
  const summary = element(
    "summary",
    {},
    when,
    element("span", { className: `source to-${source.toLowerCase()}` }, source),
    element("span", { className: "title" }, title),
    element("span", { className: "tokens" }, refused && !tokenGot ? tokenSent?.replace("token-", "t") : tokens),
    element("span", { className: "status" }, String(status)),
    about && element("small", {}, (CAUSES[cause] ?? "") + about),
  );
  const body = element("pre");
  const details = element("details", { open: old?.firstChild.open }, summary, body);
  let wasClicked = false; // a row that is redrawn open also gets a toggle event
  summary.onclick = () => (wasClicked = true);
  details.ontoggle = async () => {
    if (!details.open) return;
    body.textContent = JSON.stringify(await act(`timeline/${id}`), null, 2);
    if (wasClicked) view.reveal(details);
  };
  return element("li", { className: refused ? `refused ${cause}` : "" }, details);
}

for (const input of switches) {
  input.onchange = async () => {
    changing.add(input);
    await act("switch", { name: input.name, on: input.checked });
    changing.delete(input);
  };
}

ruleMenu.onchange = async () => {
  changing.add(ruleMenu);
  await act("rule", { rule: ruleMenu.value });
  changing.delete(ruleMenu);
};

byId("kill").onclick = async () => {
  if (await act("kill", {})) showNotice("A new bridge is running. It takes over any answer once the old lease lapses.");
};
