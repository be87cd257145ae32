"""Both dialects against the loopback server, one request or one call at a time."""

import asyncio
import json
import time

import msgspec
import pytest

from audit.runner.executor import CapReachedError
from audit.sources.probe.caller import Caller, Halted
from audit.sources.probe.journal_file import Journal, Sent
from audit.sources.probe.providers.failures import retry_after
from audit.sources.probe.summary import summarise
from tests.sources.probe import drafts
from tests.sources.probe.drafts import connect, send
from tests.sources.probe.server import GIVE

KEY = "sk-test/0123456789abcdefghij"
both = pytest.mark.parametrize("provider", ["openai", "anthropic"])


def call(folder, protocol, count):
    """Makes all the calls at once, and returns what halted them."""
    journal = Journal(folder)
    caller = Caller(protocol, folder, journal, range(count))

    async def together():
        caller.providers = {"": connect(protocol)}
        calls = (caller.replies(Sent(trial=index, prompt=f"Call {index}"), 1) for index in range(count))
        results = await asyncio.gather(*calls, return_exceptions=True)
        await caller.providers[""].close()
        assert all(isinstance(result, list | Halted) for result in results), results

    asyncio.run(together())
    journal.close()
    return caller.halted_by


def test_openai_request(server):
    block = server.block(structured=True, options={"top_p": 0.9})
    reply = send(block, system="Be brief.", temperature=0.0, seed=5)
    ((path, _, body, _),) = server.requests
    shape = body.pop("response_format")
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Give?"}]
    assert path == "/v1/chat/completions"
    assert body == {"model": "tiny", "messages": messages, "temperature": 0, "max_tokens": 20, "seed": 5, "top_p": 0.9}
    assert shape["json_schema"]["schema"]["properties"]["action"]["enum"] == ["give", "keep"]
    assert (reply.text, reply.model, reply.stop, reply.usage) == (GIVE, "tiny", "stop", (50, 10))


def test_anthropic_request(server):
    reply = send(server.block("anthropic", structured=True, temperature=0.5), system="Be brief.", temperature=0.5)
    ((path, headers, body, _),) = server.requests
    assert (path, headers["anthropic-version"], body.pop("temperature")) == ("/v1/messages", "2023-06-01", 0.5)
    assert body.pop("output_config")["format"]["type"] == "json_schema"
    messages = [{"role": "user", "content": "Give?"}]
    assert body == {"model": "tiny", "messages": messages, "system": "Be brief.", "max_tokens": 20}
    assert (reply.text, reply.model, reply.stop, reply.usage) == (GIVE, "tiny", "end_turn", (50, 10))


@both
def test_a_custom_address_gets_only_the_key_that_the_protocol_names(server, monkeypatch, provider):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "for-the-provider-alone")
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", "X-Gate: for-the-provider-alone")
    monkeypatch.setenv("LAB_ACCESS", KEY)
    send(server.block(provider))
    send(server.block(provider, api_key_env="LAB_ACCESS"))
    bare, named = (request.headers for request in server.requests)
    assert not {"authorization", "x-api-key"} & bare.keys()
    assert KEY in named.get("authorization", "") + named.get("x-api-key", "")
    assert "for-the-provider-alone" not in json.dumps([bare, named])


@both
def test_each_fault_is_one_request_and_is_told_apart(server, provider):
    spent = {"error_code": "enforced_spend_limit_reached"}
    for behave, kind in [
        (lambda x: x.fail(429, type="rate_limit_error"), "rate-limit"),
        (lambda x: x.fail(429, type="insufficient_quota", code="insufficient_quota"), "refused"),
        (lambda x: x.fail(429, type="rate_limit_error", details=spent), "refused"),
        (lambda x: x.fail(400, message="Your credit balance is too low."), "refused"),
        (lambda x: x.fail(401), "refused"),
        (lambda x: x.fail(402), "refused"),
        (lambda x: x.fail(307, headers={"location": "/elsewhere"}), "refused"),
        (lambda x: x.fail(529, type="overloaded_error"), "server"),
        (lambda x: x.raw(502, b"<html>"), "server"),
        (lambda x: x.drop(), "dropped"),
        (lambda x: (x.wfile.write(b"not HTTP\r\n\r\n"), x.drop()), "dropped"),
        (lambda x: x.raw(200, b'{"model": ', missing=50), "dropped"),
        (lambda x: x.raw(200, b""), "garbled"),
        (lambda x: x.raw(200, b"[]"), "garbled"),
        (lambda x: x.raw(200, b'{"error": {"message": "busy"}}'), "server"),
    ]:
        server.behave = behave
        server.requests.clear()
        assert (send(server.block(provider)).kind, len(server.requests)) == (kind, 1)


@both
def test_echoed_keys_and_paths_are_not_kept(server, monkeypatch, provider):
    monkeypatch.setenv("LAB_ACCESS", KEY)
    escaped = json.dumps({"content": [], "choices": [{}], "note": KEY}).replace("/", "\\/").encode()
    for behave in [
        lambda x: x.say(f"{KEY} {GIVE} \ud83d", model="/home/someone/tiny.gguf"),
        lambda x: x.fail(401, message=f"Bad key {KEY}, or {KEY[:18]}..., or sk-***ghij, in /home/someone/keys"),
        lambda x: x.raw(200, escaped),
        lambda x: x.raw(200, KEY.encode()),
    ]:
        server.behave = behave
        kept = msgspec.json.encode(send(server.block(provider, api_key_env="LAB_ACCESS"))).decode()
        assert "[hidden]" in kept
        assert not any(part in kept for part in ("0123456", "ghij", "someone"))


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "120"}, 120),
        ({"retry-after": "Thu, 01 Jan 1970 00:01:00 GMT"}, 50),
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "nan"}, None),
        ({}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(headers, now=10) == seconds


def test_retry_after_is_waited_out_and_uses_no_attempt(server, tmp_path):
    server.behave = lambda x: x.say(GIVE) if x.earlier else x.fail(429, wait=0.8)
    assert call(tmp_path, drafts.protocol(server.block(), attempts=1), 1) is None
    first, second = server.requests
    assert second.time - first.time >= 0.8


def test_a_server_that_keeps_failing_breaks_the_run_off(server, tmp_path):
    server.behave = lambda x: x.fail(500, wait=0)
    assert call(tmp_path, drafts.protocol(server.block(), retries=2), 1).code == "provider-failing"
    assert len(server.requests) == 3


def test_a_server_that_is_down_uses_up_no_calls(server, tmp_path):
    protocol = drafts.protocol(server.block())
    server.stop()
    assert call(tmp_path, protocol, 3).code == "provider-unreachable"
    assert summarise(tmp_path, protocol).calls["calls"] == 0


def test_max_calls_covers_calls_in_flight_retries_and_earlier_sittings(server, tmp_path):
    server.behave = lambda x: x.fail(429, wait=0) if x.number % 4 == 0 else x.say("?")
    protocol = drafts.protocol(server.block(), 20, top={"stopping": {"max_calls": 25}})
    for _ in range(2):
        assert isinstance(call(tmp_path, protocol, 40), CapReachedError)
        assert len(server.requests) == 25


@pytest.mark.parametrize(("usage", "replies"), [((5, 20), 10), ((5, 5), 37)])
def test_max_cost_is_used_up_and_never_passed(server, tmp_path, usage, replies):
    """A call costs at most 0.02. At 0.005 each, the 37th is the last whose worst case fits."""
    server.behave = lambda x: (time.sleep(0.01), x.say(GIVE, usage=usage))
    protocol = drafts.protocol(server.block(prices={"output": 1000}), 30, top={"stopping": {"max_cost": 0.2}})
    assert isinstance(call(tmp_path, protocol, 60), CapReachedError)
    assert len(server.requests) == replies
    assert summarise(tmp_path, protocol).calls["cost"] == pytest.approx(replies * usage[1] / 1000)
