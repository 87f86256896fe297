"""The scripted model over HTTP: three wires, streamed and not. Each is read as its own clients read it."""

import http.client
import json

import pytest

from offcuts.fixture_gen.measures.model_log import AskedAgain
from offcuts.fixture_gen.rig.servers.loopback import Loopback
from offcuts.fixture_gen.rig.servers.model_server import WIDE_WINDOW, WIRES, ScriptedModel
from offcuts.fixture_gen.rig.servers.own_requests import OwnRequests
from offcuts.fixture_gen.scenario import MODEL, WINDOW, Case
from offcuts.fixture_gen.script import DONE, Ask, Call, Fail, Reply, call

REQUEST = {"model": MODEL, "tools": [{"name": "read_file"}], "messages": [{"role": "user", "content": "Go on."}]}
CALLS = [Call("read_file", {"path": "é.txt"}), Call("terminal", {"command": "ls"})]
by_wire = pytest.mark.parametrize("wire", WIRES)
by_delivery = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


@pytest.fixture(scope="module")
def server():
    server = Loopback()
    yield server
    server.close()


def playing(server, *script, **options):
    model = ScriptedModel(Case("a case", script, [], **options), lambda text: text)
    server.respond = model.respond
    return model


def send(server, path, body=None):
    connection = http.client.HTTPConnection(*server.server_address, timeout=30)
    try:
        connection.request("POST" if body else "GET", f"/v1{path}", json.dumps(body) if body else None)
        response = connection.getresponse()
        return response, response.read().decode()
    finally:
        connection.close()


def events_in(text):
    for event in text.removesuffix("\n\n").split("\n\n"):
        fields = dict(line.split(": ", 1) for line in event.split("\n"))
        data = fields["data"] if fields["data"] == "[DONE]" else json.loads(fields["data"])
        assert "event" not in fields or fields["event"] == data["type"]
        yield data


def join_chat(events):
    *chunks, end = events
    assert end == "[DONE]"
    first, last = (chunk["choices"][0] for chunk in chunks if chunk["choices"])
    calls = first["delta"].get("tool_calls", [])
    assert [call["index"] for call in calls] == list(range(len(calls)))
    return {"choices": [last | {"message": first["delta"]}], "usage": chunks[-1]["usage"]}


def join_anthropic(events):
    start, *middle, ending, stop = events
    assert stop["type"] == "message_stop"
    blocks = [event["content_block"] for event in middle if event["type"] == "content_block_start"]
    for event in (event for event in middle if event["type"] == "content_block_delta"):
        block, delta = blocks[event["index"]], event["delta"]
        if delta["type"] == "input_json_delta":
            block["input"] = json.loads(delta["partial_json"])
        else:
            block[block["type"]] += delta[block["type"]]
    return start["message"] | ending["delta"] | {"content": blocks}


def join_responses(events):
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    response = events[-1]["response"]
    assert events[-1]["type"] == f"response.{response['status']}"
    assert [event["item"] for event in events if event["type"] == "response.output_item.done"] == response["output"]
    text = "".join(event["delta"] for event in events if event["type"] == "response.output_text.delta")
    assert text == read_responses(response).text
    return response


def read_chat(body):
    (choice,) = body["choices"]
    message = choice["message"]
    functions = [call["function"] for call in message.get("tool_calls", [])]
    calls = [Call(function["name"], json.loads(function["arguments"])) for function in functions]
    cut_off, reasoning = choice["finish_reason"] == "length", message.get("reasoning_content", "")
    return Reply(message["content"] or "", calls, cut_off, reasoning, body["usage"]["prompt_tokens"])


def read_anthropic(body):
    blocks = body["content"]
    text, reasoning = ("".join(block.get(key, "") for block in blocks) for key in ("text", "thinking"))
    calls = [Call(block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"]
    return Reply(text, calls, body["stop_reason"] == "max_tokens", reasoning, body["usage"]["input_tokens"])


def read_responses(body):
    output = body["output"]
    text, reasoning = (
        "".join(part["text"] for item in output for part in item.get(key, [])) for key in ("content", "summary")
    )
    calls = [Call(item["name"], json.loads(item["arguments"])) for item in output if item["type"] == "function_call"]
    return Reply(text, calls, body["status"] == "incomplete", reasoning, body["usage"]["input_tokens"])


CLIENTS = {
    "chat": ("/chat/completions", join_chat, read_chat),
    "anthropic": ("/messages", join_anthropic, read_anthropic),
    "responses": ("/responses", join_responses, read_responses),
}


@by_wire
@by_delivery
@pytest.mark.parametrize(
    "reply",
    [
        Reply("Two\n\nlines — é", CALLS, reasoning="Hm.", prompt_tokens=7),
        Reply("A start", [], cut_off=True),
        Reply("", [], reasoning="Hm."),
        Reply("", []),
    ],
    ids=["text and calls", "cut off", "only reasoning", "empty"],
)
def test_a_client_reads_back_the_scripted_reply(server, wire, streamed, reply):
    path, join, read = CLIENTS[wire]
    model, request = playing(server, reply), REQUEST | {"stream": streamed}
    response, text = send(server, path, request)
    assert response.getheader("Content-Type") == ("text/event-stream" if streamed else "application/json")
    assert read(join(list(events_in(text))) if streamed else json.loads(text)) == reply
    assert model.log == [{"route": "main", "wire": wire, "status": 200, "body": request}]


@by_wire
@by_delivery
def test_a_failure_arrives_with_its_status_and_is_logged(server, wire, streamed):
    model = playing(server, Fail(429, "Slow down.", headers={"Retry-After": "1"}))
    response, text = send(server, CLIENTS[wire][0], REQUEST | {"stream": streamed})
    assert (response.status, response.getheader("Retry-After")) == (429, "1")
    assert json.loads(text)["error"]["message"] == "Slow down."
    assert [request["status"] for request in model.log] == [429]


def test_status_zero_hangs_up(server):
    model = playing(server, Fail(0))
    with pytest.raises(http.client.RemoteDisconnected):
        send(server, "/chat/completions", REQUEST)
    assert [request["status"] for request in model.log] == [0]


def test_a_request_without_tools_takes_no_answer_from_the_script(server):
    model = playing(server, Reply("Main."), helper=Reply("Summary."))
    _, text = send(server, "/chat/completions", REQUEST | {"tools": []})
    assert read_chat(json.loads(text)).text == "Summary."
    assert model.departures() == ["the main script has 1 answers, and Hermes asked for 0"]


@pytest.mark.parametrize(("tools", "missing"), [([], ["read_file", "terminal"]), (REQUEST["tools"], ["terminal"])])
def test_a_tool_that_is_not_offered_is_named_even_if_none_is(server, tools, missing):
    model = playing(server, Reply(calls=CALLS))
    send(server, "/chat/completions", REQUEST | {"tools": tools})
    assert model.missing_tools() == missing


@pytest.mark.parametrize(
    ("asked", "listed"), [("other-model", (MODEL, WINDOW)), ("wide-model", ("wide-model", WIDE_WINDOW))]
)
def test_a_wide_model_is_listed_only_to_a_case_that_asks_for_it(server, asked, listed):
    playing(server, agent={"model": asked})
    models = json.loads(send(server, "/models")[1])["data"]
    assert [(model["id"], model["context_length"]) for model in models] == [listed]


class TestRequestsThatABuildAdds:
    READ = call("read_file", path="a.txt")
    SCRIPT = (Ask("First."), READ, Reply("One."), Ask("Second."), READ, Reply("Two."))

    @staticmethod
    def request(*messages, tool="read_file"):
        """The messages alternate, beginning with the user's."""
        rows = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(messages)]
        return {"messages": rows, "tools": [{"name": tool}] if tool else []}

    def scripted(self):
        said = ["First.", "", "a result", "One.", "Second.", "", "a result"]
        return [self.request(*said[:length]) for length in (1, 3, 5, 7)]

    def play(self, requests, script=SCRIPT, own=None, learning=False):
        model = ScriptedModel(Case("a case", script, [AskedAgain()]), str, own, learning=learning)
        return model, [read_chat(json.loads(model.respond("/v1/chat/completions", each).body)) for each in requests]

    @pytest.mark.parametrize(
        ("at", "messages", "tool", "answer"),
        [
            (0, ["ping"], "read_file", Reply("Noted.", [])),
            (1, ["Is this safe? First."], "classify", Reply("Noted.", [])),
            (1, ["First."], "read_file", READ),
            (2, ["First.", "", "a result", "One.", "Check your work."], "read_file", Reply("One.", [])),
            (4, ["First.", "One.", "Second.", "Two.", "Review this talk."], "read_file", Reply("Two.", [])),
        ],
        ids=["a warm-up", "with tools of its own", "the same again", "a nudge between turns", "a review at the end"],
    )
    def test_one_takes_no_answer_and_is_not_measured(self, at, messages, tool, answer):
        requests, added = self.scripted(), self.request(*messages, tool=tool)
        model, answers = self.play([*requests[:at], added, *requests[at:]])
        assert (model.departures(), model.added, answers.pop(at)) == ([], [added], answer)
        assert [entry["body"] for entry in model.log] == requests
        assert [each.text for each in answers] == ["", "One.", "", "Two."]

    def test_one_that_the_smoke_turn_showed_is_not_taken_for_a_summary(self):
        own, title = OwnRequests(), "Give this talk a title.\n"
        self.play([self.request(title + "The smoke turn.", tool=""), *self.scripted()], own=own, learning=True)
        helpers = [self.request(title + "First.", tool=""), self.request("Summarise this talk.", tool="")]
        model, _ = self.play([*helpers, *self.scripted()], own=own)
        assert (model.added, model.log[0]["body"], model.departures()) == ([helpers[0]], helpers[1], [])

    @pytest.mark.parametrize("last", [Fail(500), Reply(""), Reply("A start", cut_off=True)])
    def test_one_more_try_at_an_unfinished_turn_is_a_departure(self, last):
        model = ScriptedModel(Case("a case", [last], [AskedAgain()]), str)
        for _ in range(2):
            model.respond("/v1/chat/completions", REQUEST)
        assert model.departures() == ["the main script has 1 answers, and Hermes asked for 2"]

    def test_a_scripted_second_answer_is_still_given(self):
        requests = [self.request("Go on."), self.request("Go on.", "One.", "Continue.")]
        model, answers = self.play(requests, [Reply("One."), DONE])
        assert (model.added, answers[1].text) == ([], DONE.text)
