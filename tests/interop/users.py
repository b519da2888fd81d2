"""The users file of docs/protocol.md."""

import base64
import hashlib
import textwrap

from exchange import stretch
from ring import vector


def users_file(realm: bytes, passwords: dict[bytes, bytes]) -> bytes:
    body = b"\1" + vector(1, realm)
    for user, password in sorted(passwords.items()):
        body += vector(1, user) + stretch(password, realm, user)
    body += hashlib.sha256(b"QLASP USERS\0" + body).digest()[:8]
    text = textwrap.fill(base64.b64encode(body).decode(), 64)
    return f"-----BEGIN QLASP USERS-----\n{text}\n-----END QLASP USERS-----\n".encode()
