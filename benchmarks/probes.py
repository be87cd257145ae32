"""Model calls with the journal on: against inspect-ai on a loopback server, and time and memory on scripted agents."""

import asyncio
import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks.timing import AUDIT, ROOT, Row, audit, cost, peak_megabytes, run, scratch_study

INSPECT = "inspect-ai==0.3.299"
CALLS, CONVERSATIONS, CONNECTIONS, LATENCY = 2000, 1000, 64, 0.05

PROTOCOL = """\
format: 1
id: calls
title: Calls
foreknowledge: none
design: {{constants: {{N: 32, report: partner}}, replicates: {replicates}}}
acquire:
  probe: {{model: {model}, {source}, answer: action, concurrency: 64}}
columns: {{action: [give, keep]}}
endpoints:
  give: {{method: rate, of: action == "give"}}
predictions:
  gives: {{claim: It gives., criteria: {{mostly: give > 0.5}}}}
"""
AGENTS = """\
import random


def reply(prompt, seed):
    return '{"action": "give"}' if seed % 2 else 'I think:\\n{"action": "keep"}'


def society(seed, model, **_):
    rng, rules = random.Random(seed), open("rules.txt", encoding="utf-8").read()
    for _ in range(100):
        answers = model.ask([f"{rules}{[rng.getrandbits(9) for _ in range(24)]}" for _ in range(17)])
    return {"action": answers[0]}
"""
AGENTS += """

def conversation(seed, model, **_):
    messages = [{"role": "user", "content": f"{seed}. {open('prompt.jinja', encoding='utf-8').read()}"}]
    for _ in range(3):
        reply = model.chat(messages)
        messages += [reply.message, {"role": "user", "content": "Go on."}]
    return {"action": "give" if "give" in reply.text else "keep"}
"""
EVALUATION = """\
format: 1
id: calls
title: Judged items
foreknowledge: none
design: {items: {file: items.jsonl, id: id}}
acquire:
  probe:
    model: MODEL
    prompt: "{{ item.question }}"
    score:
      correct: {match: includes, target: gold}
      grade: {judge: JUDGE, prompt: "{{ item.question }} {{ reply }} Is it {{ item.gold }}?", answer: action}
    concurrency: 64
columns: {correct: bool, grade: [give, keep]}
records: stored
endpoints:
  right: {method: rate, of: correct}
predictions:
  right: {claim: It is right., criteria: {mostly: right > 0.5}}
"""
INSPECT_TASK = """\
import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import includes, model_graded_qa
from inspect_ai.solver import generate, user_message

url, calls, connections, prompt, kind = sys.argv[1:]
limit = GenerateConfig(max_connections=int(connections))
samples = [Sample(f"{number}. {prompt}", target="give") for number in range(int(calls))]
more = [user_message("Go on."), generate()] * 2 if kind == "turns" else []
grader = model_graded_qa(model=get_model("openai-api/local/referee", base_url=url, api_key="unused", config=limit))
task = Task(samples, solver=[generate(), *more], scorer=grader if kind == "judged" else includes())
(log,) = eval(
    task, model="openai-api/local/echo", model_base_url=url, model_args={"api_key": "unused"},
    max_connections=int(connections), max_samples=int(connections) * (2 if kind == "judged" else 1), display="none",
)
assert log.results.completed_samples == int(calls), log.error
"""
TEMPLATE = (ROOT / "probes" / "donation.jinja").read_text(encoding="utf-8")
SCRIPTED = "{provider: scripted, function: agents.py:reply}"


async def serve():
    """Kept bare, so that the server takes little of the processor from the client being measured."""
    message = {"role": "assistant", "content": '{"action": "give"}\nGRADE: C'}
    reply = {"id": "1", "object": "chat.completion", "created": 0, "model": "echo"}
    reply["choices"] = [{"index": 0, "message": message, "finish_reason": "stop"}]
    reply["usage"] = {"prompt_tokens": 90, "completion_tokens": 6, "total_tokens": 96}
    body = json.dumps(reply).encode()
    response = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body)

    async def converse(reader, writer):
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                await reader.readexactly(int(head.lower().partition(b"content-length:")[2].split()[0]))
                await asyncio.sleep(LATENCY)
                writer.write(response)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(converse, "127.0.0.1", 0, backlog=256)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


@contextmanager
def loopback_server():
    with subprocess.Popen([sys.executable, "-m", __name__], cwd=ROOT, stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        finally:
            server.kill()


@contextmanager
def filed(replicates, model, source="prompt: prompt.jinja"):
    with scratch_study() as study:
        protocol = (
            PROTOCOL.format(replicates=replicates, model=model, source=source) + "pins: [rules.txt, prompt.jinja]\n"
        )
        files = {"calls.yaml": protocol, "prompt.jinja": TEMPLATE, "agents.py": AGENTS, "rules.txt": TEMPLATE * 2}
        for name, text in files.items():
            (study / name).write_text(text, encoding="utf-8")
        audit(study, "file", "calls.yaml")
        yield study


@contextmanager
def filed_evaluation(count, model):
    with scratch_study() as study:
        with (study / "items.jsonl").open("w", encoding="utf-8") as items:
            for number in range(count):
                print(json.dumps({"id": number, "question": f"{number}. {TEMPLATE}", "gold": "give"}), file=items)
        protocol = EVALUATION.replace("MODEL", model).replace("JUDGE", model.replace("echo", "referee"))
        (study / "calls.yaml").write_text(protocol, encoding="utf-8")
        (study / "agents.py").write_text(AGENTS, encoding="utf-8")
        audit(study, "file", "calls.yaml")
        yield study


def inspect_python():
    """An environment of its own, made once and kept."""
    folder = Path(tempfile.gettempdir(), f"audit-bench-{INSPECT.replace('==', '-')}")
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if not (folder / "ready").exists():
        shutil.rmtree(folder, ignore_errors=True)
        run(sys.executable, "-m", "venv", folder)
        run(python, "-m", "pip", "install", "-q", INSPECT, "openai")
        (folder / "ready").touch()
    return python


def served(url):
    return f'{{provider: openai, name: echo, base_url: "{url}"}}'


def ours(filing):
    with filing as study:
        return cost(lambda: audit(study, "run", "calls"))


def theirs(url, count, kind):
    command = inspect_python(), "-c", INSPECT_TASK, url, count, CONNECTIONS, TEMPLATE, kind
    with tempfile.TemporaryDirectory() as folder:
        return cost(lambda: run(*command, cwd=folder))


def single_calls(url):
    our_start, we = (ours(filed(count, served(url))) for count in (1, CALLS))
    their_start, they = (theirs(url, count, "plain") for count in (1, CALLS))
    job = f"{CALLS:,} model calls, {CONNECTIONS} at once, on a 50 ms server"
    yield Row(job, we.wall, "inspect-ai", they.wall, 10, "s")
    yield Row(
        "The same, less a run of one call",
        we.wall - our_start.wall,
        "inspect-ai",
        they.wall - their_start.wall,
        10,
        "s",
    )
    yield Row("The same, whole, in processor time", we.cpu, "inspect-ai", they.cpu)
    yield Row("Ten times as many", ours(filed(10 * CALLS, served(url))).wall, unit="s")


def compared(job, we, they, target):
    yield Row(job, we.wall, "inspect-ai", they.wall, target, "s")
    yield Row("The same, in processor time", we.cpu, "inspect-ai", they.cpu)


def judged(url):
    we = ours(filed_evaluation(CALLS, served(url)))
    yield from compared(
        f"{CALLS:,} items with a judge, {CONNECTIONS} calls at once to each model", we, theirs(url, CALLS, "judged"), 15
    )


def conversations(url):
    we = ours(filed(CONVERSATIONS, served(url), "trial: agents.py:conversation"))
    yield from compared(f"{CONVERSATIONS:,} conversations of three turns", we, theirs(url, CONVERSATIONS, "turns"), 10)


def item_memory():
    peaks = []
    for count in (10_000, 100_000):
        with filed_evaluation(count, SCRIPTED) as study:
            peaks.append(peak_megabytes(*AUDIT, "run", "calls", cwd=study))
    yield Row("Peak memory of 100,000 judged items", peaks[1], "10,000 items", peaks[0], 1 / 1.25, "MB")


def scripted(job, replicates, source):
    peaks = []
    for count in (replicates // 9, replicates):
        with filed(count, SCRIPTED, source) as study:
            spent = cost(lambda: peaks.append(peak_megabytes(*AUDIT, "run", "calls", cwd=study)))
    yield Row(f"122,400 scripted calls {job}, per call", spent.cpu / 122.4, "the limit", 0.25, 1, "CPU ms")
    yield Row("Their peak memory", peaks[1], "a ninth as many calls", peaks[0], 1 / 1.25, "MB")


def measure():
    with loopback_server() as url:
        for comparison in (single_calls, judged, conversations):
            yield from comparison(url)
    yield from item_memory()
    yield from scripted("in closed loops", 72, "trial: agents.py:society")
    yield from scripted("from a template", 122_400, "prompt: prompt.jinja")


if __name__ == "__main__":
    asyncio.run(serve())
