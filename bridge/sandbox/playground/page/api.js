// Calls to the playground's server, as the chosen person in the chosen space.

import { byId } from "./dom.js";

export const viewer = { person: "alex", chat: "space" };

export async function call(path, { body, query, signal } = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams({ ...viewer, ...query })}`, {
    method: body ? "POST" : "GET",
    headers: { "X-Playground": `key=${location.hash.slice(1)}` },
    body: body instanceof FormData ? body : JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new Error("The playground isn't answering. Is chat-bridge demo still running?");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export function showNotice(text) {
  byId("notice").textContent = text;
  if (text && byId("dialog").open) byId("dialog-notice").textContent = text; // the dialog hides the page's notice
}

byId("close-notice").onclick = () => showNotice("");

// Calls the server and returns its reply. On an error, it tells the person what went wrong and returns nothing.
export async function act(path, body, query) {
  showNotice("");
  try {
    const reply = await (await call(path, { body, query })).json();
    if (reply.notice) showNotice(reply.notice);
    return reply;
  } catch (error) {
    showNotice(error.message);
  }
}
