// Chooses the person and the space, and keeps the page in step with the sandbox.

import { act, call, seat, tell } from "./api.js";
import { offerStarters, replyIn } from "./composer.js";
import { drawDialog } from "./dialog.js";
import { byId, followEnd } from "./dom.js";
import { drawInspector } from "./inspector.js";
import { actions, drawMessages } from "./messages.js";

const scrollToEnd = followEnd(byId("scroller"));
let watching;

async function watch(signal) {
  let after = "";
  let failed = false;
  while (!signal.aborted) {
    try {
      const state = await (await call("state", { query: { after }, signal })).json();
      if (failed) return location.reload(); // it may be another run of the demo
      after = state.version;
      drawMessages(state.items);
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
  watching?.abort();
  watching = new AbortController();
  drawMessages([]);
  replyIn("", false);
  tell("");
  scrollToEnd();
  watch(watching.signal);
}

for (const tab of document.querySelectorAll(".places button")) {
  tab.onclick = () => {
    for (const other of tab.parentNode.children) other.ariaCurrent = String(other === tab);
    document.body.classList.toggle("inspecting", !tab.dataset.place);
    if (tab.dataset.place && tab.dataset.place !== seat.place) sit({ place: tab.dataset.place });
  };
}
byId("person").onchange = (event) => sit({ person: event.target.value });
byId("composer").addEventListener("sent", scrollToEnd);
byId("skip").onclick = (event) => {
  event.preventDefault(); // the address's fragment holds the key
  byId("text").focus();
};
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
    document.querySelector("[name=handoff]").disabled = true;
  }
  sit({ person: byId("person").value });
}
