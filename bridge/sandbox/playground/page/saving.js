// Save as a fixture. If the replay differs from what Chat shows, the person chooses what the file expects.

import { call, showNotice } from "./api.js";
import { byId, element } from "./dom.js";

const CHECK = "“chat-bridge replay --check conversation.jsonl”";
let isSaving = false;

byId("save").onclick = async () => {
  if (isSaving) return;
  isSaving = true;
  showNotice("Replaying the conversation, to compare it with what Chat shows…");
  try {
    const saved = await (await call("recording")).json();
    if (saved.difference.length) askWhatToExpect(saved);
    else download(saved.file, `Saved. ${saved.summary} Check it with ${CHECK}.`);
  } catch (error) {
    showNotice(error.message);
  } finally {
    isSaving = false;
  }
};

function askWhatToExpect({ difference, file, replayedFile }) {
  showNotice("");
  const lines = difference.slice(2); // the first two only name the sides
  byId("mismatch-lines").replaceChildren(...lines.map(diffLine));
  byId("expect-shown").onclick = () => download(file, `Saved what Chat shows. ${CHECK} will report the difference.`);
  byId("expect-replayed").onclick = () => download(replayedFile, `Saved what the replay gives. Check it with ${CHECK}.`);
  byId("mismatch").showModal();
}

function diffLine(line) {
  if (line.startsWith("@@")) return element("small", {}, `Line ${line.match(/\d+/)[0]}`);
  return element({ "-": "del", "+": "ins" }[line[0]] ?? "span", {}, line);
}

function download(text, notice) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/jsonl" }));
  element("a", { href, download: "conversation.jsonl" }).click();
  showNotice(notice);
}
