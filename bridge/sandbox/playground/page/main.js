// Chooses the person and the space, and keeps the page in step with the sandbox.

import { act, call, seat, tell } from "./api.js";
import { drawDraft, offerStarters, openDraft, view } from "./composer.js";
import { drawDialog } from "./dialog.js";
import { byId } from "./dom.js";
import { drawInspector } from "./inspector.js";
import { actions, drawMessages } from "./messages.js";
import "./saving.js";

const tabs = [...document.querySelectorAll(".places button")];
let watching;

async function watch(signal) {
  let after = "";
  let failed = false;
  while (!signal.aborted) {
    try {
      const state = await (await call("state", { query: { after }, signal })).json();
      if (failed) return location.reload(); // it may be another run of the demo
      after = state.version;
      view.redraw(() => {
        drawMessages(state.items);
        drawDraft();
      });
      drawDialog(state.dialog);
      drawInspector(state);
    } catch (error) {
      if (signal.aborted) return;
      tell(error.message);
      [after, failed] = ["", true];
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  }
}

function sit(change) {
  Object.assign(seat, change);
  history.replaceState(null, "", `?${new URLSearchParams(seat)}${location.hash}`); // for a reload
  watching?.abort();
  watching = new AbortController();
  drawMessages([]);
  openDraft();
  tell("");
  view.resume();
  watch(watching.signal);
}

function choose(tab) {
  for (const other of tabs) other.ariaCurrent = String(other === tab);
  document.body.classList.toggle("inspecting", !tab.dataset.place);
}

for (const tab of tabs) {
  tab.onclick = () => {
    choose(tab);
    if (tab.dataset.place && tab.dataset.place !== seat.place) sit({ place: tab.dataset.place });
  };
}
byId("person").onchange = (event) => sit({ person: event.target.value });
byId("skip").onclick = (event) => {
  event.preventDefault(); // the address's fragment holds the key
  byId("text").focus();
};
// A double click is one press. Its second half could land on whatever the first has brought there.
addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.stopPropagation(), true);
addEventListener("hashchange", () => location.reload());

const about = await act("about");
if (about) {
  byId("space-name").textContent = about.space;
  offerStarters(about.starters);
  actions.push(...about.actions);
  if (about.realApp) {
    byId("mode").textContent = "Real assistant: approved changes are made";
    byId("mode").title = about.realApp;
    byId("mode").classList.add("real");
  }
  const before = new URLSearchParams(location.search);
  const tab = tabs.find((each) => each.dataset.place === before.get("place")) ?? tabs[0];
  byId("person").value = before.get("person");
  byId("person").value ||= seat.person;
  choose(tab);
  sit({ person: byId("person").value, place: tab.dataset.place });
}
