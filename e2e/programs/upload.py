"""Uploads files from several threads, and checks that each comes back the same."""

import http.client
import random
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor


def insist(method: str, name: str, body: bytes | None = None) -> bytes:
    while True:
        request = urllib.request.Request(f"{sys.argv[1]}/{name}", body, method=method)
        try:
            with urllib.request.urlopen(request, timeout=1) as response:
                return response.read()
        except (OSError, http.client.HTTPException) as error:
            print(method, name, error, flush=True)
            time.sleep(0.1)


def round_trip(number: int) -> None:
    content = random.randbytes(random.randrange(1, 100_000))
    insist("PUT", str(number), content)
    time.sleep(random.random())
    assert insist("GET", str(number)) == content, f"file {number} came back changed"


with ThreadPoolExecutor(3) as threads:
    list(threads.map(round_trip, range(12)))
