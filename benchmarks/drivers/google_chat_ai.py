"""Streams answers with googlechatai. Reads one job a line, and prints its space when it is over."""

import http.client
import json
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from googlechatai import create_chat_request_applier, stream_chat_reply

Json = dict[str, Any]


def until(job: Json, seconds: float) -> None:
    """Times count from the job's start, so blocking on a write doesn't slow the assistant."""
    time.sleep(max(0, job["start"] + seconds - time.time()))


def chunks(job: Json) -> Iterator[str]:
    for at, text in job["chunks"]:
        until(job, at)
        yield text
    until(job, job["ends"])


def send(request: Json) -> Json:
    url = urlsplit(request["url"])
    body = json.dumps(request["body"], ensure_ascii=False, separators=(",", ":")).encode()
    headers = {name.lower(): value for name, value in request["headers"].items()}
    headers["content-type"] = "application/json"
    with closing(http.client.HTTPConnection(url.netloc, timeout=30)) as connection:
        connection.request(request["method"], f"{url.path}?{url.query}", body, headers)
        reply = connection.getresponse()
        status, headers = reply.status, dict(reply.headers)
        return {"ok": status < 300, "status": status, "json": json.load(reply), "headers": headers}


def answer(job: Json) -> None:
    try:
        apply = create_chat_request_applier(
            get_access_token=lambda force_refresh=False: {"access_token": job["token"]},
            send=send,
            base_url=job["origin"],
        )
        until(job, 0)
        placeholder = apply(
            {
                "method": "POST",
                "path": f"/v1/{job['space']}/messages",
                "query": {"messageReplyOption": "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD"},
                "body": {"text": "...", "thread": {"name": job["thread"]}},
            }
        )
        if placeholder["ok"]:
            target = {"messageName": placeholder["json"]["name"], "space": job["space"]}
            stream_chat_reply(target, chunks(job), apply=apply)
    finally:
        sys.stdout.write(f"done {job['space']}\n")


if __name__ == "__main__":
    print("ready")
    for line in sys.stdin:
        threading.Thread(target=answer, args=(json.loads(line),), daemon=True).start()
