// Stands in for Google's consent page, so that a sign-in link never leaves the sandbox.

import { act, showNotice } from "./api.js";
import { byId } from "./dom.js";

export const isSignIn = (url) => url.startsWith("https://accounts.google.com/");

export function signIn(url) {
  const dialog = byId("consent");
  byId("consent-person").textContent = byId("person").selectedOptions[0].text;
  for (const button of dialog.querySelectorAll("button")) {
    button.onclick = async () => {
      dialog.close();
      const reply = await act("sign-in", { url, consent: button.value });
      if (reply) showNotice(reply.outcome);
    };
  }
  dialog.showModal();
}
