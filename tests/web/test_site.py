"""Who ``fishplate web`` lets in, and what its WebSocket carries."""

import http.client
import json
import shlex
import socket
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest

from fishplate.client import launch
from support import needs
from support.browsing import web
from support.manual import blocks
from support.processes import fishplate, free_port


@pytest.fixture(scope="module")
def url():
    with launch("demo") as sim, web(sim.address, "--control") as url:
        yield urlsplit(url)


def get(url, target, **headers):
    with closing(http.client.HTTPConnection(url.netloc, timeout=30)) as connection:
        connection.request("GET", target, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()


@contextmanager
def websocket(url, query, host=None, origin=None):
    """The answer to the handshake, and a function that sends a text and gives the next event."""
    wsproto = needs.module("wsproto")
    talk = wsproto.WSConnection(wsproto.ConnectionType.CLIENT)
    with socket.create_connection((url.hostname, url.port), 30) as wire:

        def exchange(event):
            wire.sendall(talk.send(event))
            while not (events := list(talk.events())):
                talk.receive_data(wire.recv(65536) or None)
            return events[0]

        headers = [(b"origin", origin.encode())] if origin else []
        answer = exchange(
            wsproto.events.Request(host or url.netloc, f"/relay?{query}", [], headers)
        )
        yield answer, lambda text: exchange(wsproto.events.TextMessage(text))


def test_the_page_needs_the_token_and_may_load_nothing_from_elsewhere(url):
    assert url.hostname == "127.0.0.1"
    status, headers, page = get(url, f"/?{url.query}")
    assert status == 200
    assert "<canvas" in page
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert get(url, f"/?{url.query}", Host=f"localhost:{url.port}")[0] == 200
    for target in "/", "/?token=", f"/?{url.query}x", "/?token=%C3%A9", "/relay":
        assert get(url, target)[0] == 403
    assert get(url, "/static/../site.py")[0] == 404


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(url, headers):
    assert get(url, f"/?{url.query}", **headers)[0] == 403
    assert get(url, "/static/main.js", **headers)[0] == 403
    with websocket(url, url.query, headers.get("Host"), headers.get("Origin")) as (answer, _):
        assert answer.status_code == 403


def test_the_websocket_needs_the_token(url):
    with websocket(url, "token=guess", origin=f"http://{url.netloc}") as (answer, _):
        assert answer.status_code == 403


def test_the_relay_carries_only_the_pages_commands_and_outlives_bad_calls(url):
    with websocket(url, url.query) as (_, send):

        def call(method, *params, **options):
            request = {"id": 1, "method": method, "params": params, "options": options}
            return json.loads(send(json.dumps(request)).data)

        assert call("reset")["error"]["code"] == "forbidden"
        assert call("getSignal")["error"]["code"] == "bad_argument"
        assert call("setSpeed", "ghost", 1)["error"]["code"] == "unknown_train"
        assert call("card", "local")["error"]["code"] == "bad_state"
        assert call("find", 5)["error"]["code"] == "bad_argument"
        assert call("liftOrder", [1])["error"]["code"] == "bad_argument"
        assert call("setSpeed", "local", 10**30)["error"]["code"] == "bad_argument"
        assert call("roster")["result"]["speed"] == [0] * 6
        assert send("not JSON").code == 1007
    assert get(url, f"/?{url.query}")[0] == 200


def test_with_no_server_it_says_so():
    result = fishplate("web", f"127.0.0.1:{free_port()}")
    assert result.returncode == 2
    assert "cannot connect to a server" in result.stderr


def test_the_manuals_commands():
    serve, view = (
        shlex.split(line, comments=True) for line in blocks("docs/web.md", "sh")[0].splitlines()
    )
    assert (serve[:2], view) == (["fishplate", "serve"], ["fishplate", "web"])
    with launch(serve[2], args=serve[3:]) as sim, web(sim.address) as url:
        assert sim.get_status()["playing"]
        assert get(urlsplit(url), f"/?{urlsplit(url).query}")[0] == 200
