// Chooses the person and the space, and keeps the page in step with the sandbox.

import { act, call, viewer, showNotice } from "./api.js";
import { drawDraft, drawStarters, openDraft, view } from "./composer.js";
import { drawDialog } from "./dialog.js";
import { byId } from "./dom.js";
import { drawGuide } from "./guide.js";
import { drawInspector } from "./inspector.js";
import { actions, drawMessages } from "./messages.js";
import "./saving.js";

const tabs = [...document.querySelectorAll(".tabs button")];
let watching;

// Redraws the page whenever the state changes. The server holds each request until it has.
async function watch(signal) {
  let after = "";
  let failed = false;
  while (!signal.aborted) {
    try {
      const state = await (await call("state", { query: { after }, signal })).json();
      if (failed) return location.reload(); // the demo may have been restarted
      after = state.version;
      view.redraw(() => {
        drawMessages(state.items);
        drawDraft();
        drawStarters(state.starters);
      });
      drawGuide(state.guide, returnToStory);
      drawDialog(state.dialog);
      drawInspector(state);
    } catch (error) {
      if (signal.aborted) return;
      showNotice(error.message);
      [after, failed] = ["", true];
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  }
}

function switchViewer(change) {
  Object.assign(viewer, change);
  history.replaceState(null, "", `?${new URLSearchParams(viewer)}${location.hash}`); // so that a reload keeps them
  watching?.abort();
  watching = new AbortController();
  drawMessages([]);
  openDraft();
  showNotice("");
  view.resume();
  watch(watching.signal);
}

function choose(tab) {
  for (const other of tabs) other.ariaCurrent = String(other === tab);
  document.body.classList.toggle("inspecting", !tab.dataset.chat);
}

function returnToStory() {
  byId("person").value = "alex";
  choose(tabs[0]);
  switchViewer({ person: "alex", chat: "space" });
}

for (const tab of tabs) {
  tab.onclick = () => {
    choose(tab);
    if (tab.dataset.chat && tab.dataset.chat !== viewer.chat) switchViewer({ chat: tab.dataset.chat });
  };
}
byId("person").onchange = (event) => switchViewer({ person: event.target.value });
byId("skip").onclick = (event) => {
  event.preventDefault(); // the address's fragment holds the key
  byId("text").focus();
};
// A double click is one press. Otherwise its second click could hit a button that the first has just revealed.
addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.stopPropagation(), true);
addEventListener("hashchange", () => location.reload());

const about = await act("about");
if (about) {
  byId("space-name").textContent = about.space;
  actions.push(...about.actions);
  if (about.realApp) {
    byId("mode").textContent = "Real assistant: approved changes are made";
    byId("mode").title = about.realApp;
    byId("mode").classList.add("real");
  }
  const before = new URLSearchParams(location.search);
  const tab = tabs.find((each) => each.dataset.chat === before.get("chat")) ?? tabs[0];
  byId("person").value = before.get("person");
  byId("person").value ||= viewer.person;
  choose(tab);
  switchViewer({ person: byId("person").value, chat: tab.dataset.chat });
}
