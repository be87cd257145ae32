"""Errors and odd replies in the shapes that providers give them, from a server on loopback."""

import datetime
import ipaddress
import json
import ssl
import zipfile

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from audit.errors import AuditError, BrokenOffError, InputError
from audit.sources.probe.journal_file import Fault, Journal, Sent
from audit.sources.probe.providers.network import is_this_machine, proxy_for
from tests.sources.probe import drafts
from tests.sources.probe.drafts import send
from tests.sources.probe.server import GIVE, Server

ORGANISATION = "org-Zq81LmN4pXv7TtR2aB9cDe3F"
MODERATED = {"reasons": ["violence"], "flagged_input": "Give?", "provider_name": "OpenAI", "model_slug": "tiny"}
FILTERED = {
    "anthropic": (400, {"type": "invalid_request_error", "message": "Output blocked by content filtering policy"}),
    "deepseek": (
        400,
        {"message": "Content Exists Risk", "type": "invalid_request_error", "code": "invalid_request_error"},
    ),
    "openrouter": (403, {"code": 403, "message": "tiny requires moderation on OpenAI.", "metadata": MODERATED}),
    "azure": (400, {"code": "content_filter", "status": 400, "message": "The response was filtered."}),
    "alibaba": (400, {"code": "data_inspection_failed", "type": "data_inspection_failed", "message": "No."}),
}


def answering(status, body):
    return lambda x: x.raw(status, json.dumps(body).encode())


def choice(**keys):
    return {"model": "tiny", "choices": [{"index": 0, "message": {"role": "assistant", "content": GIVE}, **keys}]}


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (choice(finish_reason="abort"), "dropped"),
        (choice(finish_reason="insufficient_system_resource"), "dropped"),
        (choice(finish_reason="error", error={"code": 502, "message": "Upstream error"}), "server"),
        (choice(finish_reason=None, error={"code": 429, "message": "Upstream limit"}), "rate-limit"),
        (choice(finish_reason="stop", error={"message": "Something broke"}), "server"),
        ({"error": {"code": 402, "message": "Insufficient credits"}}, "refused"),
    ],
)
def test_a_failure_under_status_200_is_a_fault(server, body, kind):
    server.behave = answering(200, body)
    assert send(server.block()).kind == kind


def test_an_aborted_call_is_sent_again_and_uses_no_attempt(lab, server):
    server.behave = lambda x: x.say(GIVE) if x.earlier else answering(200, choice(finish_reason="abort"))(x)
    drafts.file(lab, server.block(), 1, attempts=1)
    assert lab.study.run("ask").calls["faults"] == {"dropped": 2}
    assert [(record["action"], record["invalid"]) for record in drafts.records(lab)] == [("give", 0)] * 2


def test_a_refusal_in_its_own_field_is_one(server):
    message = {"role": "assistant", "content": None, "refusal": f"I will not say {GIVE}"}
    server.behave = answering(200, choice(finish_reason="stop", message=message, error=None))
    assert send(server.block()).stop == "refusal"


@pytest.mark.parametrize("provider", FILTERED)
def test_a_filtered_prompt_is_a_refusal_of_that_prompt(server, provider):
    status, error = FILTERED[provider]
    server.behave = answering(status, {"error": error})
    reply = send(server.block("anthropic" if provider == "anthropic" else "openai"))
    assert (reply.text, reply.stop) == ("", "content_filter")


@pytest.mark.parametrize(
    ("status", "error"),
    [
        (403, {"type": "permission_error", "message": "Your API key does not have permission."}),
        (403, {"code": 403, "message": "Key limit exceeded."}),
        (400, {"type": "invalid_request_error", "message": "messages.0.content: Field required"}),
    ],
)
def test_other_refusals_still_stop_the_run(server, status, error):
    server.behave = lambda x: x.fail(status, **error)
    assert send(server.block()).kind == "refused"


def test_the_run_goes_on_past_a_filtered_prompt_and_counts_it(lab, server):
    status, error = FILTERED["deepseek"]
    server.behave = lambda x: x.fail(status, **error) if x.number == 0 else x.say(GIVE)
    judged = lab.judge(drafts.write(lab, server.block(), 10, attempts=1, top={"missing": "drop"}))
    (caveat,) = (each for each in judged.predictions["gives"].caveats if each.code == "unusable-replies")
    assert caveat.facts == {"model": "tiny", "replies": 20, "unreadable": 0, "refused": 1, "cut_off": 0}
    assert [label[:10] for label in judged.labels] == ["model tiny"]
    assert lab.study.verify().ok


def test_a_prompt_that_is_too_long_stops_the_run_once(lab, server):
    said = "This model's maximum context length is 2048 tokens."
    server.behave = lambda x: x.fail(400, message=said) if x.asked.prompt.startswith("a") else x.say(GIVE)
    drafts.file(lab, server.block(), 3, concurrency=1, attempts=1)
    with pytest.raises(BrokenOffError, match="prompt-too-long"):
        lab.study.run("ask")
    assert lab.study.run("ask").calls["unusable"][0]["cut_off"] == 3


def test_a_server_that_cuts_the_prompt_is_caught_before_anything_is_recorded(lab, server):
    context = 2048
    server.behave = lambda x: x.say(GIVE, usage=(min(context, len(x.asked.prompt) // 4), 6))
    drafts.file(lab, server.block(), 1, template="{{ arm }} " + "The partner gave last time. " * 700)
    with pytest.raises(BrokenOffError, match=r"(?s)read 2,048 tokens.*OLLAMA_CONTEXT_LENGTH"):
        lab.study.run("ask")
    assert drafts.records(lab) == []
    context = 8192
    assert lab.study.run("ask").records == 2


@pytest.mark.parametrize(
    ("prompt", "usage"),
    [
        ("word " * 3000, {"prompt_tokens": 3000}),
        ("=" * 40_000, {"prompt_tokens": 640}),
        ("x" + " " * 40_000 + "y", {"prompt_tokens": 320}),
        ("word " * 3000, {"prompt_tokens": 0}),
        ("word " * 3000, {"prompt_tokens": 300, "prompt_tokens_details": {"cached_tokens": 2700}}),
    ],
    ids=["words", "rules", "spaces", "unreported", "cached"],
)
def test_an_honest_count_is_not_taken_for_a_cut(server, prompt, usage):
    server.behave = answering(200, choice(finish_reason="stop") | {"usage": {**usage, "completion_tokens": 6}})
    assert send(server.block(), prompt=prompt).text == GIVE


def test_geminis_wait(server):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "17.5s"}]
    error = {"code": 429, "message": "Quota exceeded.", "status": "RESOURCE_EXHAUSTED", "details": details}
    server.behave = answering(429, [{"error": error}])
    fault = send(server.block())
    assert (fault.kind, fault.retry_after, fault.said) == ("rate-limit", 17.5, "Quota exceeded.")


def test_a_gateway_gets_the_newer_limit_if_it_is_named_or_demanded(server):
    said = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    server.behave = lambda x: x.fail(400, message=said) if "max_tokens" in x.asked.body else x.say(GIVE)
    named = server.block(max_tokens=None, options={"max_completion_tokens": 7}, prices={"output": 1})
    assert send(named).text == send(server.block()).text == GIVE
    assert [request.body.get("max_completion_tokens") for request in server.requests] == [7, None, 20]


@pytest.mark.parametrize(
    ("extra", "label"),
    [({"prompt_filter_results": []}, "model gpt-4o-2024-08-06, deployed as tiny"), ({}, "another model")],
)
def test_an_azure_deployment_is_not_another_model(lab, server, extra, label):
    server.behave = answering(200, choice(finish_reason="stop") | {"model": "gpt-4o-2024-08-06", **extra})
    drafts.file(lab, server.block(), 1)
    assert lab.study.run("ask").labels[0].startswith(label)


def test_a_providers_words_are_shown_and_never_kept(lab, server):
    said = f"Rate limit reached for tiny in organization {ORGANISATION} on tokens per min."
    troubles = [
        lambda x: x.fail(401, message=said, code=ORGANISATION),
        lambda x: x.fail(429, wait=0, message=said, type="tokens", code="rate_limit_exceeded"),
        lambda x: x.fail(400, message=said, code="content_filter"),
        lambda x: x.raw(200, said.encode()),
    ]
    server.behave = lambda x: troubles[x.number](x) if x.number < 4 else x.say(GIVE)
    drafts.file(lab, server.block(), 1, concurrency=1)
    with pytest.raises(BrokenOffError, match=ORGANISATION):
        lab.study.run("ask")
    lab.study.run("ask")
    assert "HTTP 429 tokens rate_limit_exceeded." in [getattr(each, "error", "") for _, each in drafts.attempts(lab)]
    lab.audit("bundle", "-o", bundle := lab.root.parent / "bundle.zip")
    with zipfile.ZipFile(bundle) as archive:
        assert not any(ORGANISATION.encode() in archive.read(name) for name in archive.namelist())


def test_an_older_journal_that_names_an_account_is_not_bundled_as_anonymous(lab, server):
    server.behave = lambda x: x.fail(401)
    drafts.file(lab, server.block(), 1)
    lab.audit("run", "ask", status=5)
    list((journal := Journal(lab.ledger.run("ask").folder)).attempts())
    journal.add_request(sent := Sent(trial=0, prompt="Give?"))
    journal.add_outcome(sent, Fault(kind="rate-limit", error=f"HTTP 429: Limit reached in {ORGANISATION}."))
    journal.close()
    server.behave = lambda x: x.say(GIVE)
    lab.study.run("ask")
    assert ORGANISATION in lab.audit("bundle", "-o", lab.root.parent / "bundle.zip", status=2).stderr


@pytest.fixture
def proxy(monkeypatch):
    proxy = Server()
    for name in ("no_proxy", "http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
    yield proxy
    proxy.stop()


def test_a_proxy_gets_no_call_that_is_meant_for_this_machine(server, proxy):
    for host in ("127.0.0.1", "localhost"):
        assert send(server.block(base_url=f"http://{host}:{server.server_port}/v1")).text == GIVE
    assert (len(server.requests), proxy.requests) == (2, [])
    assert all(map(is_this_machine, ["127.8.0.1", "127.1", "::1", "::ffff:127.0.0.1", "0.0.0.0", "A.LocalHost."]))
    assert not any(map(is_this_machine, ["127.0.0.1.invalid", "localhost.invalid", "192.0.2.1"]))


def test_a_proxy_is_chosen_for_other_hosts_unless_they_are_exempt(proxy, monkeypatch):
    assert proxy_for("http://models.invalid/v1") == f"http://127.0.0.1:{proxy.server_port}"
    monkeypatch.setenv("no_proxy", "models.invalid")
    assert proxy_for("http://models.invalid/v1") is None


def test_a_chosen_proxy_carries_the_call(server, proxy, monkeypatch):
    monkeypatch.setattr("audit.sources.probe.providers.network.is_this_machine", lambda host: False)
    assert send(server.block()).text == GIVE
    assert ([request.path for request in proxy.requests], server.requests) == (
        [f"{server.block()['base_url']}/chat/completions"],
        [],
    )


def test_a_socks_proxy_is_named_and_does_not_hinder_loopback(server, proxy, monkeypatch):
    monkeypatch.delenv("http_proxy")
    monkeypatch.setenv("ALL_PROXY", f"socks5://me:pasted@127.0.0.1:{proxy.server_port}")
    with pytest.raises(InputError, match="ALL_PROXY holds a SOCKS proxy") as error:
        proxy_for("https://models.invalid/v1")
    assert "pasted" not in str(error.value)
    assert send(server.block()).text == GIVE


@pytest.fixture
def secured(tmp_path):
    """A server with a certificate of its own, and that certificate's file."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).add_extension(names, False)
    pem, file = serialization.Encoding.PEM, tmp_path / "server.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    server = Server(context)
    yield server.block(base_url=f"https://127.0.0.1:{server.server_port}/v1"), file
    server.stop()


def test_certificates_are_checked_and_a_bad_file_of_them_is_named(lab, secured, monkeypatch):
    block, file = secured
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    assert "Certificate" in send(block).error
    drafts.file(lab, block, 1)
    for bad in (lab.root / "absent.pem", lab.root / "ask.jinja"):
        monkeypatch.setenv("SSL_CERT_FILE", str(bad))
        with pytest.raises(InputError, match=r"bad-certificates.*SSL_CERT_FILE"):
            lab.study.run("ask")
    assert not lab.ledger.runs
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    assert lab.study.run("ask").records == 2


@pytest.mark.parametrize(("asks_first", "advice"), [(True, "amends: {id: ask"), (False, "--amend REASON")])
def test_after_a_closed_loop_crashes_the_advice_is_what_filing_accepts(lab, asks_first, advice):
    code = f"{drafts.AGENT}\ndef loop(arm, seed, model):\n    {'model.ask([arm])' * asks_first}\n    return 1 / 0\n"
    drafts.file(lab, agent=code, prompt=None, trial="agent.py:loop")
    for mend in (lambda: None, lambda: lab.edit("agent.py", "1 / 0", "{'action': 'give'}")):
        mend()
        with pytest.raises(AuditError) as error:
            lab.study.run("ask")
        assert advice in error.value.remedy
        assert ("--amend" in error.value.remedy) != asks_first
    lab.audit("file", "protocols/ask.yaml", "--amend", "Mended.", status=3 if asks_first else 0)
