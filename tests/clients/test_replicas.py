"""Replicas that share nothing but a real Valkey, behind a real nginx."""

import hashlib
import json
import re
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import pytest

from harness import TOOLCRIB, answer_at_a_terminal, serve_http
from services import PASSWORD, eventually, free_port, nginx, store_url, valkey
from upstreams import Scripted, tool, write_config

LONG_TEXT = "".join(f"line {number}\n" for number in range(400))
RATE = 10


def send(port, path, body=None, token="agent"):
    """The status and the text of a reply."""
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("POST" if body else "GET", path, body and json.dumps(body).encode(), headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()


def mcp(port, name, token="agent", **arguments):
    """A result's texts, and whether it is an error."""
    params = {"name": name, "arguments": arguments}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    status, text = send(port, "/mcp", body, token)
    assert status == 200, text
    result = json.loads(text)["result"]
    return [block["text"] for block in result["content"]], result.get("isError", False)


def answer(port, id, **options):
    texts, is_error = mcp(port, "call_tool", id=id, **options)
    assert not is_error, texts
    return texts


def refusal(port, id, **options):
    [text], is_error = mcp(port, "call_tool", id=id, **options)
    assert is_error, text
    return text


def search(port, token="agent"):
    """By both faces."""
    assert "bank__pay" in mcp(port, "find_tools", token, query="pay an invoice")[0][0]
    status, text = send(port, "/v1/find", {"query": "pay an invoice"}, token)
    assert status == 200, text
    assert "bank__pay" in text


class Deployment:
    """One scripted server, and machines that each have their own config, cache and state."""

    def __init__(self, folder, env, stack):
        self.folder, self.env, self.stack, self.machines = folder, env, stack, 0
        self.store_port = free_port()
        self.store = stack.enter_context(valkey(self.store_port))
        self.go = folder / "go"
        read_only = {"annotations": {"readOnlyHint": True}}
        tools = [
            tool("pay", "Pay an invoice"),
            tool("wire", "Wire money"),
            tool("delete", "Delete an account"),
        ]
        tools += [tool("statement", "") | read_only, tool("balance", "") | read_only]
        scripts = {
            "pay": [{"sleep": 100}],
            "wire": [{"await": str(self.go)}],
            "balance": [{"await": str(self.go)}],
            "statement": [{"result": {"content": [{"type": "text", "text": LONG_TEXT}]}}],
        }
        self.bank = Scripted(folder, "bank", tools=tools, scripts=scripts)

    def machine(self, tokens=True, variables=None, **keys):
        self.machines += 1
        folder = self.folder / f"machine{self.machines}"
        folder.mkdir()
        if tokens:
            rates = {"agent": {}, "metered": {"rate": RATE}}
            keys["tokens"] = {
                name: {"hash": f"sha256:{hashlib.sha256(name.encode()).hexdigest()}", **rate}
                for name, rate in rates.items()
            }
        keys = {"store": "${STORE}", "results": {"max_tokens": 500}} | keys
        env = self.env | {"TOOLCRIB_CACHE_DIR": f"{folder}/cache", "TOOLCRIB_STATE_DIR": f"{folder}/state"}
        env |= {"STORE": store_url(self.store_port), "TOOLCRIB_LEXICAL": "1"} | (variables or {})
        return write_config(folder, {"bank": self.bank.entry}, **keys), env

    def replica(self, *flags, **keys):
        config, env = self.machine(**keys)
        log = config.with_name("stderr")
        server = self.stack.enter_context(serve_http("--config", config, *flags, env=env, log=log))
        answer(server.port, "bank__pay", dry_run=True)
        return server

    def balanced(self, *flags):
        replicas = [self.replica(*flags), self.replica(*flags)]
        return replicas, self.stack.enter_context(nginx(self.folder, *(r.port for r in replicas)))

    def command(self, *arguments, **keys):
        config, env = self.machine(**keys)
        command = [TOOLCRIB, *arguments, "--config", config]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False, timeout=60)

    def runs(self, name):
        return [call for call in self.bank.events("call") if call["params"]["name"] == name]


@pytest.fixture
def team(tmp_path, env):
    with ExitStack() as stack:
        yield Deployment(tmp_path, env, stack)


@contextmanager
def load(port, work, clients=8):
    """Clients repeat `work` from before the block until after it. Any failure of theirs is raised."""
    done, stop = [], threading.Event()

    def repeat():
        while not stop.is_set():
            done.append(work(port))

    def go_on():
        goal = len(done) + 10 * clients
        eventually(lambda: len(done) >= goal or any(client.done() for client in running))

    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(repeat) for _ in range(clients)]
        try:
            go_on()
            yield
            go_on()
        finally:
            stop.set()
    for client in running:
        client.result()


def store_state(replica):
    status, text = send(replica.port, "/readyz", token=None)
    assert status == 200
    return json.loads(text)["store"]


def test_no_search_fails_when_a_replica_is_killed_under_load(team):
    (victim, _), port = team.balanced()
    with load(port, search):
        assert "toolcrib_searches_total" in send(victim.port, "/metrics")[1]
        # Frozen first, so that it surely dies with requests in hand.
        victim.process.send_signal(signal.SIGSTOP)
        time.sleep(0.3)
        victim.process.kill()
        victim.process.wait()


def test_no_call_fails_when_a_replica_is_stopped_under_load(team):
    (leaving, _), port = team.balanced("--drain-delay", "1")
    with load(port, lambda port: answer(port, "bank__pay")):
        leaving.process.terminate()
        assert leaving.process.wait(30) == 0


@pytest.mark.parametrize(
    ("name", "options", "runs"), [("wire", {}, 1), ("wire", {"idempotency_key": "k"}, 1), ("balance", {}, 2)]
)
def test_only_a_read_is_repeated_when_its_replica_dies(team, name, options, runs):
    replicas, port = team.balanced()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(mcp, port, "call_tool", id=f"bank__{name}", **options)
        eventually(lambda: team.runs(name))
        [victim] = [r for r in replicas if "requests_in_flight 1" in send(r.port, "/metrics")[1]]
        victim.process.kill()
        victim.process.wait()
        team.go.touch()
        [text], is_error = reply.result()
    assert len(team.runs(name)) == runs
    assert ("may have taken effect" in text) == is_error == (runs == 1)


@pytest.mark.parametrize("tokens", [True, False])
def test_a_keyed_call_sent_to_both_runs_once_and_another_deployment_is_apart(team, tokens):
    ports = [team.replica(tokens=tokens).port for _ in range(2)]
    call = {"arguments": {"n": 1}, "idempotency_key": "k"}
    with ThreadPoolExecutor(20) as pool:
        results = pool.map(lambda port: answer(port, "bank__pay", **call)[0], ports * 10)
    assert list(results) == ['{"n":1}'] * 20
    assert len(team.runs("pay")) == 1

    answer(team.replica(tokens=tokens, store_prefix="staging").port, "bank__pay", **call)
    assert len(team.runs("pay")) == 2


def test_pages_are_read_on_either(team):
    ports = [team.replica().port, team.replica().port]
    pages = [answer(ports[0], "bank__statement")]
    while call := pages[-1][1].partition("call_read_tool with ")[2]:
        pages.append(answer(ports[len(pages) % 2], **json.loads(call)))
    assert len(pages) > 2
    assert "".join(text for text, _ in pages) == LONG_TEXT
    assert len(team.runs("statement")) == 1


def test_an_approval_from_a_third_machine_is_used_once(team):
    ports = [team.replica().port, team.replica().port]
    code = re.search(r"toolcrib approve (\w+)", refusal(ports[0], "bank__delete"))[1]
    config, env = team.machine(store_prefix="staging")
    assert "No call is waiting" in answer_at_a_terminal(env, b"y\n", "--config", config)
    config, env = team.machine()
    assert "Approved" in answer_at_a_terminal(env, b"y\n", code, "--config", config)

    with ThreadPoolExecutor(20) as pool:
        errors = pool.map(lambda port: mcp(port, "call_tool", id="bank__delete")[1], ports * 10)
    assert Counter(errors) == {False: 1, True: 19}
    assert len(team.runs("delete")) == 1


def test_a_rate_limit_and_the_usage_log_cover_all_replicas(team):
    replicas = [team.replica(), team.replica()]
    statuses = [send(r.port, "/v1/find", {"query": "pay"}, "metered")[0] for r in replicas * RATE]
    # A count that the store is slow to give, on a busy machine, is the replica's own.
    assert statuses[:RATE] == [200] * RATE
    assert statuses.count(429) > RATE / 2
    for replica in replicas:
        replica.process.terminate()
        replica.process.wait()
    events = [json.loads(line) for line in team.command("usage").stdout.splitlines()]
    assert len(events) == statuses.count(200)
    assert len({event["process"] for event in events}) == 2
    assert json.loads(team.command("audit", "--format", "json").stdout)["usage"]
    assert team.command("usage", store_prefix="staging").stdout == ""


def test_a_long_usage_log_is_read_whole_and_capped(team):
    replica = team.replica(usage={"max_entries": 2_100})
    for number in range(2_200):
        assert send(replica.port, f"/v1/find?query=pay+{number}")[0] == 200
    replica.process.terminate()
    replica.process.wait()
    queries = [json.loads(line)["query"] for line in team.command("usage").stdout.splitlines()]
    assert queries == [f"pay {number}" for number in range(100, 2_200)]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["dead", "silent"])
def test_without_the_store_search_goes_on_and_what_needs_it_does_not_run(team, fault):
    first = team.replica()
    team.store.send_signal(fault)
    replicas = [first, team.replica()]
    for replica in replicas:
        eventually(lambda replica=replica: store_state(replica) == "down")
        search(replica.port, "metered")
        for text in [
            refusal(replica.port, "bank__pay", idempotency_key="k"),
            refusal(replica.port, "bank__delete"),
            refusal(replica.port, "toolcrib__next_page", arguments={"cursor": "a-2"}),
        ]:
            assert (
                "Nothing was run, because toolcrib's store is unavailable: cannot use Redis at 127." in text
            )
        assert "the rest could not be stored" in answer(replica.port, "bank__statement")[1]
    assert team.runs("pay") == team.runs("delete") == []
    assert 429 in [send(first.port, "/v1/find", {"query": "pay"}, "metered")[0] for _ in range(RATE)]
    assert "toolcrib_store_up 0" in send(first.port, "/metrics")[1]

    team.store.kill()
    team.store.wait()
    with valkey(team.store_port):
        for replica in replicas:
            replica.wait_for("the store is back")
            answer(replica.port, "bank__pay", idempotency_key="k")
    assert len(team.runs("pay")) == 1
    assert PASSWORD not in first.log.read_text()


@pytest.mark.parametrize(
    ("command", "remedy"),
    [("CONFIG SET maxmemory 1", "raise its `maxmemory`"), ("REPLICAOF 127.0.0.1 {port}", "at the primary")],
    ids=["full", "read-only"],
)
def test_a_store_that_refuses_writes_is_down(team, command, remedy):
    replica = team.replica()
    with socket.create_connection(("127.0.0.1", team.store_port)) as store:
        store.sendall(f"AUTH {PASSWORD}\r\n{command.format(port=team.store_port)}\r\n".encode())
        eventually(lambda: store_state(replica) == "down")
    assert remedy in refusal(replica.port, "bank__pay", idempotency_key="k")


def run_short_of_memory(team, policy):
    """The store evicts all that its policy lets it, and then has room again. CONFIG is forbidden from then on."""
    commands = [f"AUTH {PASSWORD}", f"CONFIG SET maxmemory-policy {policy}", "CONFIG SET maxmemory 1", "PING"]
    commands += ["CONFIG SET maxmemory 100mb", "ACL SETUSER default -config"]
    with socket.create_connection(("127.0.0.1", team.store_port)) as store, store.makefile("rwb", 0) as lines:
        for command in commands:
            lines.write(f"{command}\r\n".encode())
            assert lines.readline().startswith(b"+"), command


def test_a_keyed_call_whose_record_was_evicted_does_not_run_again(team):
    answer(team.replica().port, "bank__pay", idempotency_key="k")
    run_short_of_memory(team, "volatile-lru")
    other = team.replica()
    assert "evicted its result" in refusal(other.port, "bank__pay", idempotency_key="k")
    assert len(team.runs("pay")) == 1
    for _ in range(2):
        answer(other.port, "bank__pay", idempotency_key="new")
    assert len(team.runs("pay")) == 2


def test_a_store_that_may_have_evicted_anything_takes_no_keyed_call(team):
    answer(team.replica().port, "bank__pay", idempotency_key="k")
    run_short_of_memory(team, "allkeys-lru")
    other = team.replica()
    assert "set its `maxmemory-policy`" in refusal(other.port, "bank__pay", idempotency_key="k")
    assert len(team.runs("pay")) == 1
    answer(other.port, "bank__pay")


def test_a_wrong_password_is_explained_and_not_shown(team):
    for url in [
        f"redis://:wrong-password@127.0.0.1:{team.store_port}",
        f"redis://127.0.0.1:{team.store_port}",
    ]:
        error = team.command("usage", store=url).stderr
        assert "another user or password" in error
        assert "wrong-password" not in error


def test_tls_needs_a_trusted_certificate(team, tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=store -addext subjectAltName=IP:127.0.0.1"
    request += " -addext basicConstraints=critical,CA:FALSE"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ["--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key]
    with valkey(port, "--port", "0", "--tls-auth-clients", "no", *tls):
        store = store_url(port, "rediss")
        assert "certificate" in team.command("usage", store=store).stderr
        trusting = team.replica(store=store, variables={"SSL_CERT_FILE": str(certificate)})
        answer(trusting.port, "bank__pay", idempotency_key="k")


def test_a_call_teaches_the_search_that_another_replica_answered(team):
    one, other = (team.replica(search={"learn": True}) for _ in range(2))
    assert "bank__wire" in mcp(one.port, "find_tools", query="wire the zorbly fees")[0][0]

    def is_learned():
        answer(other.port, "bank__wire")
        return "wire the zorbly fees" in team.command("examples").stdout

    team.go.touch()
    eventually(is_learned)
