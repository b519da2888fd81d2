"""What is raised, on each side."""

import pickle
import socket

import pytest
import qlasp
from qlasp import Client, Server
from qlasp.http import HTTPConnection
from qlasp.socketserver import ThreadingServer


def outcomes(server, client, threads):
    ours, theirs = socket.socketpair()
    sides = threads.submit(client.wrap_socket, ours), threads.submit(server.wrap_socket, theirs)
    results = [side.exception() or side.result() for side in sides]
    for result in results:
        if isinstance(result, qlasp.Socket):
            result.abort()
    assert ours.fileno() == theirs.fileno() == -1
    return results


@pytest.mark.parametrize(
    ("file", "peer", "reason"),
    [
        ("keys/laptop.identity", "gateway", "not_allowed"),
        ("keys/stolen.identity", "gateway", "revoked"),
        ("keys/sensor.identity", "laptop", "authentication"),
    ],
)
def test_an_identity_is_refused_with_its_reason(server, threads, file, peer, reason):
    for error in outcomes(server, Client.identity(file, peer=peer), threads):
        assert (type(error), error.reason) == (qlasp.AuthenticationError, reason)
        assert not isinstance(error, ConnectionError | TimeoutError)


def test_an_expired_identity_or_a_revoked_server_is_refused_by_the_client(listener):
    expired = Client.identity("old/sensor.identity", peer="gateway")
    with pytest.raises(qlasp.AuthenticationError) as caught:
        expired.connect(listener.getsockname())
    assert caught.value.reason == "expired"
    with pytest.raises(qlasp.AuthenticationError, match="revoked"):
        Client.identity("keys/sensor.identity", peer="stolen", revoked="fleet/revoked")


def test_another_mode_or_an_unknown_key_is_an_authentication_fault(server, threads):
    pinned = Client.pinned("laptop", peer_keys="gateway.pub")
    assert [error.reason for error in outcomes(server, pinned, threads)] == ["incompatible"] * 2
    for error in outcomes(Server.pinned("gateway", peer_keys="sensor.pub"), pinned, threads):
        assert (type(error), error.reason) == (qlasp.AuthenticationError, "authentication")


def test_wrong_passwords_run_into_the_guess_limit(threads):
    server, client = (
        side.password(password, realm="limits")
        for side, password in [(Server, "right"), (Client, "wrong")]
    )
    reasons = [outcomes(server, client, threads)[0].reason for _ in range(11)]
    assert reasons == ["authentication"] * 10 + ["too_many_guesses"]


def test_guesses_are_counted_by_the_source_that_a_proxy_gives(threads):
    server = Server.password("right", realm="proxied")

    def attempt(password, source):
        ours, theirs = socket.socketpair()
        serving = threads.submit(server.wrap_socket, theirs, source=source)
        threads.submit(lambda: Client.password(password, realm="proxied").wrap_socket(ours).abort())
        return serving.exception().reason if serving.exception() else serving.result().abort()

    assert {attempt(f"wrong {i}", "192.0.2.1") for i in range(10)} == {"authentication"}
    assert attempt("right", "192.0.2.1") == "too_many_guesses"
    assert attempt("right", "192.0.2.2") is None
    assert attempt("right", "gateway.example") == "invalid_input"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [(b"", qlasp.NetworkError), (b"HTTP/1.1 400 Bad Request\r\n\r\n", qlasp.ProtocolError)],
)
def test_a_peer_that_is_not_qlasp_is_no_authentication_fault(client, server, answer, expected):
    for side in client, server:
        ours, theirs = socket.socketpair()
        with theirs:
            theirs.sendall(answer)
            theirs.shutdown(socket.SHUT_WR)
            with pytest.raises(expected):
                side.wrap_socket(ours)


def test_no_server_raises_what_a_plain_socket_would(client):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionRefusedError):
            client.connect(unused.getsockname())


def test_silence_ends_at_the_handshakes_timeout_or_the_sockets(listener, client):
    hasty = Client.identity("keys/sensor.identity", peer="gateway", handshake_timeout=0.1)
    with pytest.raises(qlasp.HandshakeTimeoutError):
        hasty.connect(listener.getsockname())
    with pytest.raises(TimeoutError) as caught:
        client.connect(listener.getsockname(), timeout=0.1)
    assert type(caught.value) is TimeoutError


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Client.pinned("sensor.pub", peer_keys="gateway.pub"), "not a secret key"),
        (lambda: Client.identity("missing", peer="gateway"), "missing"),
        (lambda: Client.identity("keys/sensor.identity", peer="a/b"), "a/b"),
        (lambda: Server.users("users", suite="identity"), "suite"),
        (lambda: Server.users("users", cipher="rc4"), "rc4"),
        (lambda: Server.users("users", handshake_timeout=-1), "timeout"),
        (lambda: Server.users("users", handshake_timeout=float("nan")), "timeout"),
        (lambda: Server.password(""), "empty"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(qlasp.InputError, match=cause) as caught:
        make()
    copy = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(copy, ValueError)
    assert (copy.reason, copy.hint) == ("invalid_input", caught.value.hint)


def test_a_list_of_another_authority_or_a_misspelt_option_is_not_ignored(tmp_path):
    other = qlasp.Authority.init(tmp_path / "other")
    with pytest.raises(qlasp.InputError, match="revoked.* of another authority"):
        Server.identity("keys/gateway.identity", allow="*", revoked=other.revoked_file)
    with pytest.raises(TypeError, match="revoke"):
        Server.identity("keys/gateway.identity", allow="*", revoke="fleet/revoked")


def test_options_reach_the_handshake_and_a_suite_for_study_warns_its_caller(threads):
    options = {"suite": "pinned-paper-2", "cipher": "chacha20-poly1305"}
    with pytest.warns(UserWarning, match="for study") as warned:
        server = Server.pinned("gateway", peer_keys="sensor.pub", alpn=["a", "bb"], **options)
    assert warned[0].filename == __file__
    with pytest.warns(UserWarning, match="for study"):
        client = Client.pinned("sensor", peer_keys="gateway.pub", alpn="bb", **options)
    for sock in outcomes(server, client, threads):
        assert [sock.session.suite, sock.session.cipher] == [*options.values()]
        assert sock.session.alpn == "bb"


def test_a_wrong_type_is_named_at_once(server, client, listener):
    ours, theirs = socket.socketpair()
    theirs.close()
    for cause, mistake in [
        ("not bytes", lambda: Server.users("users", alpn=b"h2")),
        ("not bytes", lambda: Client.pinned("sensor", peer_keys=b"gateway.pub")),
        ("not tuple", lambda: client.wrap_socket(listener.getsockname())),
        ("not tuple", lambda: server.wrap_socket(ours, source=("192.0.2.1", 7000))),
        ("not Server", lambda: HTTPConnection("127.0.0.1", client=server)),
        ("not Client", lambda: ThreadingServer(("127.0.0.1", 0), print, server=client)),
    ]:
        with pytest.raises(TypeError, match=cause):
            mistake()
    with pytest.raises(qlasp.InputError, match="source"):
        server.wrap_socket(listener, source="192.0.2.1")
