"""Sends an export while it is being read, so that its size does not matter."""

import os
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from threading import Thread
from typing import Annotated, BinaryIO

from anyio import to_thread
from fastapi import APIRouter, Depends, Response
from fastapi.responses import StreamingResponse

from crawl_ops.queries.export_files import format_for
from crawl_ops.queries.exports import Filters, export_of
from crawl_ops.queries.formats import WRITERS
from crawl_ops.ui.access import Granted

router = APIRouter()
_MEDIA_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
_CHUNK_BYTES = 1 << 16


@router.get("/api/crawls/{name}/export/{table}")
def download(
    name: str, table: str, filters: Annotated[Filters, Depends()], access: Granted, format: str = "jsonl"
) -> Response:
    """Streams a table as a file. A bad table, filter or format is refused before anything is sent."""
    with access.open(name):
        export, format = export_of(table, filters), format_for(None, format)

    def write(out: BinaryIO) -> None:
        with access.open(name) as crawl:
            WRITERS[format](export.batches(crawl, filters), export.columns, out)

    headers = {"Content-Disposition": f'attachment; filename="{name}-{table}.{format}"'}
    return StreamingResponse(piped(write), headers=headers, media_type=_MEDIA_TYPES[format])


async def piped(write: Callable[[BinaryIO], None]) -> AsyncIterator[bytes]:
    """Runs `write` in a thread, and yields the bytes that it writes.

    A full pipe holds the writer back, and a closed one stops it when the visitor has left.
    """
    reading, writing = os.pipe()
    outcome: Future[None] = Future()

    def produce() -> None:
        try:
            with os.fdopen(writing, "wb") as out:
                write(out)
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=produce, daemon=True).start()
    try:
        while chunk := await to_thread.run_sync(os.read, reading, _CHUNK_BYTES):
            yield chunk
    finally:
        os.close(reading)
    # A failure breaks the connection, so that half an export is never taken for the whole.
    await to_thread.run_sync(outcome.result)
