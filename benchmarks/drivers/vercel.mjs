// Streams answers with Vercel's Chat SDK. Reads one job a line, and prints its space when it is over.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { createGoogleChatAdapter } from "@chat-adapter/gchat";
import { createMemoryState } from "@chat-adapter/state-memory";
import { auth } from "@googleapis/chat";
import { Chat } from "chat";

// Times count from the job's start, so a library that blocks on a write doesn't slow its assistant.
async function until(job, seconds) {
  const left = (job.start + seconds) * 1000 - Date.now();
  if (left > 0) await sleep(left);
}

async function* chunks(job) {
  for (const [at, text] of job.chunks) {
    await until(job, at);
    yield text;
  }
  await until(job, job.ends);
}

async function connect(job) {
  const client = new auth.OAuth2();
  client.setCredentials({ access_token: job.token });
  const gchat = createGoogleChatAdapter({ auth: client, apiUrl: job.origin, googleChatProjectNumber: "1" });
  const state = createMemoryState();
  const chat = new Chat({ userName: "peer", adapters: { gchat }, state, logger: "silent" });
  await chat.initialize();
  return { chat, gchat };
}

let connection;

async function answer(job) {
  const { chat, gchat } = await (connection ??= connect(job));
  const thread = chat.thread(gchat.encodeThreadId({ spaceName: job.space, threadName: job.thread }));
  await until(job, 0);
  await thread.post(chunks(job));
}

// A refused write can reject a promise that nobody awaits, which must not end the other turns.
process.on("unhandledRejection", (error) => console.error(String(error)));

console.log("ready");
for await (const line of createInterface({ input: process.stdin })) {
  const job = JSON.parse(line);
  answer(job)
    .catch((error) => console.error(String(error)))
    .finally(() => console.log(`done ${job.space}`));
}
