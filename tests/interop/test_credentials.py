import hashlib

import pytest

from exchange import PASSWORD, Credential, stretch
from users import users_file

KNOWN = b"correct horse", b"example.org", b"backup"
# Out of order, and with a name that sorts differently by letter than by byte.
USERS = dict.fromkeys([b"zed", "émile".encode(), b"backup", b"b" * 240], b"correct horse")


def test_stretching_gives_the_known_answer():
    expected = "f4174272714e95293cef4bc283163989a409fb2bd4bed30efd88b72f3fcb6f09"
    assert stretch(*KNOWN).hex() == expected


def test_the_polynomials_give_the_known_answers(suite):
    credential = Credential(suite, *KNOWN)
    packed = map(suite.ring.pack, (suite.ring.a, credential.H1, credential.H2))
    assert [hashlib.sha256(p).hexdigest()[:16] for p in packed] == {
        "password": ["d91a697a33a8cab9", "86bc2140aafcbf84", "a0a3ec294e370a0f"],
        "password-paper": ["73ad18f07dc15798", "e36991ab6b7a502c", "cba38ee9ce6f586a"],
    }[suite.name]


@pytest.mark.parametrize("suite", [PASSWORD])
def test_passwd_writes_the_users_file_byte_for_byte(qlasp):
    for user in USERS:
        qlasp.start("passwd", "users", user, "--password-file=password", "--realm=example.org")
        assert qlasp.result() == (0, b"")
    assert (qlasp.directory / "users").read_bytes() == users_file(b"example.org", USERS)


@pytest.mark.parametrize("user", USERS, ids=lambda user: user[:6])
def test_the_listener_serves_each_user_of_a_file_written_here(qlasp, user):
    qlasp.write("users", users_file(b"example.org", USERS))
    qlasp.listen(["--users", "users"])
    qlasp.assert_serves(user=user)
