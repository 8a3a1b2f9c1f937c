"""A server that keeps the answer to each idempotency key. It takes a folder and a port."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Annotated
from uuid import UUID

import uvicorn
from fastapi import FastAPI, Header, HTTPException, Request
from pydantic import BaseModel

app, folder = FastAPI(), Path(sys.argv[1])
# The payment of each key, or None while it is being made.
keys, payments, released = {}, [], asyncio.Event()


class Order(BaseModel):
    name: str


def note(line):
    with (folder / "log").open("a") as log:
        log.write(line + "\n")


@app.post("/payments", operation_id="pay")
async def pay(order: Order, idempotency_key: Annotated[UUID, Header()], request: Request) -> int:
    if idempotency_key in keys:
        if keys[idempotency_key] is None:
            note(f"busy {order.name}")
            released.set()
            raise HTTPException(409, "a request with this key is outstanding")
        note(f"replayed {order.name}")
        return keys[idempotency_key]
    assert idempotency_key.version == 4
    keys[idempotency_key] = None
    if order.name == "slow":
        note("began slow")
        await released.wait()
    payments.append(order.name)
    keys[idempotency_key] = len(payments)
    note(f"paid {order.name}")
    if order.name == "lost":
        request.scope["connection"].transport.abort()
    return keys[idempotency_key]


async def with_connection(scope, receive, send):
    # `send` is a method of uvicorn's object for this request, which has the socket.
    await app({**scope, "connection": send.__self__}, receive, send)


(folder / "bank.openapi.json").write_text(json.dumps(app.openapi()))
uvicorn.run(with_connection, host="127.0.0.1", port=int(sys.argv[2]), lifespan="off", log_level="error")
