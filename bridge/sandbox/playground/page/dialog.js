// The dialog that the app has opened for this person.

import { act } from "./api.js";
import { card } from "./cards.js";
import { byId, reconcile } from "./dom.js";

const dialog = byId("dialog");
let notice = "";

export function drawDialog(shown) {
  reconcile(byId("dialog-card"), shown ? [{ id: "card", ...shown.card }] : [], (each) => card(each));
  if (!shown || shown.notice !== notice) byId("dialog-notice").textContent = notice = shown?.notice ?? "";
  if (!shown) dialog.close();
  else if (!dialog.open) dialog.showModal();
}

byId("dismiss").onclick = dialog.oncancel = (event) => {
  event.preventDefault(); // it closes once Chat knows
  act("dismiss", {});
};
