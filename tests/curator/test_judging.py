"""Judgments, from a stand-in on loopback. The address is a real endpoint's, so each of its rules applies."""

import json
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from curator.errors import CuratorError
from curator.judging import endpoint
from curator.judging.contract import Judgment, of_chunks
from curator.judging.judge import Judge, model_asker
from curator.judging.requests import MOST_BYTES, requests_for
from curator.settings import settings_from
from curator.skills.inventory import take_inventory
from curator_lab import BODY, MORE, survey_of, write_skill

HOST = "jev.example.test"
YES = Judgment("a_subset_of_b", 0.99, 0.1, 0.99, 0.1, 0.0)


@pytest.fixture
def pair(home):
    write_skill(home, "a", BODY + "\nBe quick about it.\n")
    write_skill(home, "b", BODY + MORE)
    return list(take_inventory(home).skills.values())


@pytest.fixture
def server(tmp_path, monkeypatch):
    pem, seen, script, released = tmp_path / "both.pem", [], [], threading.Event()
    command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={HOST} -addext subjectAltName=DNS:{HOST}"
    subprocess.run([*command.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append((self.path, self.headers["Authorization"], body))
            answers = {name: {each["type"]: getattr(YES, name)} for name, each in body["questions"].items()}
            status, headers, content = script.pop(0) if script else (200, {}, json.dumps({"answers": answers}).encode())
            if status == "hang":
                return released.wait(30)
            self.send_response(status)
            for header in (headers | {"Content-Length": len(content)}).items():
                self.send_header(*header)
            self.end_headers()
            return self.wfile.write(content)

    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(pem)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as stand_in:
        stand_in.socket = context.wrap_socket(stand_in.socket, server_side=True)
        threading.Thread(target=stand_in.serve_forever, args=[0.01], daemon=True).start()
        connect = socket.create_connection
        monkeypatch.setattr(socket, "create_connection", lambda _, *rest: connect(stand_in.server_address, *rest))
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr(endpoint, "FIRST_PAUSE", 0)
        yield SimpleNamespace(seen=seen, script=script)
        released.set()
        stand_in.shutdown()


def judge(url=f"https://{HOST}/v1", requests=5, seconds=20):
    route = endpoint.route_of(settings_from({"provider": "custom", "base_url": url, "key_env": "MY_KEY"}))
    return Judge(endpoint.asker(route, "unused"), lambda text: text.replace("billing", "***"), requests, seconds)


def test_a_request_is_redacted_and_retried_and_follows_a_redirect_on_its_own_origin(server, pair):
    server.script += [(429, {"Retry-After": "0"}, b""), (529, {}, b""), (307, {"Location": "/v2"}, b"")]
    assert judge().judge(*pair) == YES
    path, key, body = server.seen[-1]
    assert (path, key, body["model"], "billing" in str(body), pair[0].digest in str(body)) == (
        "/v2",
        "Bearer unused",
        "jev-latest",
        False,
        False,
    )


@pytest.mark.parametrize(
    ("answer", "cause", "calls"),
    [
        ((307, {"Location": "https://other.example.test/"}, b""), "not followed", 1),
        ((307, {"Location": f"http://{HOST}/"}, b""), "https address", 1),
        ((401, {}, b""), "answered 401", 1),
        ((503, {}, b""), "answered 503", 4),
        ((429, {"Retry-After": "999"}, b""), "answered 429", 1),
        ((200, {}, b" " * 2_000_001), "over 2 MB", 1),
        ((200, {}, b'{"answers": {}}'), "does not fit", 1),
    ],
    ids=range(7),
)
def test_it_fails_closed(answer, cause, calls, server, pair):
    server.script += [answer] * 9
    with pytest.raises(CuratorError, match=cause):
        judge().judge(*pair)
    assert len(server.seen) == calls


def test_a_deadline_and_a_certificate_for_another_host(server, pair):
    server.script.append(("hang", {}, b""))
    for asked, cause in (
        (judge(seconds=0.3), "within|timed out"),
        (judge("https://other.example.test/"), "certificate"),
    ):
        with pytest.raises(CuratorError, match=cause):
            asked.judge(*pair)


@pytest.mark.parametrize(
    "url",
    ["http://a.test/", "https://a.test:8443/", "https://me@a.test/", "https://a.test/?k=1", "https://a.test/#a", ""],
)
def test_an_address_that_is_refused(url):
    with pytest.raises(CuratorError, match="https address"):
        judge(url)


def test_a_key_stays_with_its_host():
    preset, custom = (
        endpoint.route_of(settings_from({"provider": each, "base_url": f"https://{HOST}/"}))
        for each in ("typesafe", "custom")
    )
    assert (HOST in preset.url, custom.key_name) == (False, "")


def test_a_long_pair_goes_in_chunks_with_nothing_left_out_or_else_not_at_all(home, server):
    lines = [f"Line {number} says so." for number in range(9_000)]
    write_skill(home, "a", "\n".join(lines)), write_skill(home, "b")
    a, b = take_inventory(home).skills.values()
    requests = requests_for(a, b, str)
    sent = "".join(each.state["a"]["files"]["SKILL.md"] for each in requests)
    assert ({each.sides for each in requests}, all(line in sent for line in lines[::7])) == ({"a"}, True)
    assert all(
        len(json.dumps(each.state)) <= MOST_BYTES and each.state["b"]["files"]["SKILL.md"] == b.text
        for each in requests
    )
    with pytest.raises(CuratorError, match="max_requests"):
        judge(requests=len(requests) - 1).judge(a, b)
    assert (judge().judge(a, a).relation, server.seen) == ("insufficient_evidence", [])
    assert judge(requests=50).judge(a, b) == YES._replace(coverage_b=0.0, preservation_b=0.0)


@pytest.mark.parametrize(
    "worst", [{"preservation_a": 0.5}, {"conflict": 0.4}, {"relation": "conflict"}, {"relation": "unrelated"}]
)
def test_the_worst_chunk_decides(worst):
    assert not of_chunks({"a": [YES, YES._replace(**worst), YES]}).absorbs("a")


@pytest.mark.parametrize(
    "reply",
    [
        f"The skill says {json.dumps(YES._asdict())}, but no.",
        json.dumps(YES._asdict() | {"conflict": float("nan")}),
        "[]",
    ],
)
def test_a_models_answer_must_be_all_of_its_reply(reply, pair):
    llm = SimpleNamespace(complete=lambda *_, **__: SimpleNamespace(text=reply))
    with pytest.raises(CuratorError):
        Judge(model_asker(llm), str, 5, 20).judge(*pair)


def test_a_judge_that_was_talked_round_cannot_plan_away_a_file_or_a_conflict(home):
    write_skill(home, "b", BODY + MORE)
    for name, body, files in (
        ("a1", BODY + "\nBe quick.\n", {}),
        ("a2", BODY + "\nBe slow.\n", {"scripts/a": "x"}),
        ("a3", BODY.replace("30", "40"), {}),
    ):
        write_skill(home, name, body, files)
    survey = survey_of(home)
    for pair in survey.near:
        pair.judgment = YES if pair.b.name == "b" else None
    assert [(plan.basis, [edge.part.name for edge in plan.edges]) for plan in survey.plans] == [("judgment", ["a1"])]
