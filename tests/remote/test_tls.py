"""The server with its own TLS certificate."""

import ssl

import httpx
import pytest
from cryptography.hazmat.primitives import serialization

from tests.e2e.driver import Node, open_shell
from tests.support.browser import REMOTE_NAME
from tests.support.daemons import Certificate, free_port


def test_the_page_hooks_and_commands_all_work(stopped_server, certificate, tabs):
    server, port = stopped_server, free_port()
    server.port = port
    flags = ("--tls-cert", certificate.chain, "--tls-key", certificate.key)
    server.start(*flags, "--public-url", f"https://{REMOTE_NAME}:{port}")
    page = tabs.blank(ignore_https_errors=True)
    page.goto(server.printed_link)
    node = Node(page, id := open_shell(server))

    node.run('clear; "$TERMYARD_CTL" status.report \'{"state": "done"}\'')

    server.wait_for_state(id, "done")
    trust = ssl.create_default_context(cafile=certificate.authority)
    assert httpx.get(f"https://127.0.0.1:{port}/healthz", verify=trust, trust_env=False).status_code == 200
    assert server.session_file(id)["hook_url"] is None
    assert f"https://{REMOTE_NAME}:{port}/login" in server.run("link").stdout


def test_a_certificate_makes_allow_http_unnecessary(stopped_server, certificate):
    flags = ("service", "install", "--host", "0.0.0.0")
    assert "--allow-http" in stopped_server.run(*flags).stderr
    assert stopped_server.run(*flags, "--tls-cert", certificate.chain, "--tls-key", certificate.key).returncode == 0


@pytest.mark.parametrize(
    ("chain", "key", "words"),
    [
        ("chain.pem", None, "Give both"),
        ("chain.pem", "missing.pem", "missing.pem cannot be read"),
        ("key.pem", "chain.pem", "not a PEM certificate and key"),
        ("chain.pem", "other/key.pem", "is not the key of"),
        ("chain.pem", "locked.pem", "has a passphrase"),
    ],
)
def test_a_bad_certificate_stops_start_up_with_its_fault(stopped_server, certificate, tmp_path, chain, key, words):
    (tmp_path / "other").mkdir()
    Certificate(tmp_path / "other", REMOTE_NAME)
    locked = serialization.load_pem_private_key(certificate.key.read_bytes(), None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(b"word")
    )
    (tmp_path / "locked.pem").write_bytes(locked)

    result = stopped_server.run("serve", "--port", "0", "--tls-cert", chain, *(["--tls-key", key] if key else []))

    assert (result.returncode, words in result.stderr) == (2, True), result.stderr
