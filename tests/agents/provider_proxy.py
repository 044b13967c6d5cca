"""An HTTPS proxy that answers as the CLIs' default providers, such as api.anthropic.com, with the scripted model.

It answers for every host itself, and forwards nothing. So a CLI reaches it only with no base URL in force.
"""

import json
import ssl
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

import trustme

from tests.agents.model_server import Handler, ModelServer


class ProviderProxy(ModelServer):
    def __init__(self, folder):
        super().__init__()
        self._authority, self._trusted = trustme.CA(), folder / "authority.pem"
        self._authority.cert_pem.write_to_path(self._trusted)
        # The JSON for each GET, by path.
        self.pages = {}

    def __enter__(self):
        super().__enter__()
        self._http.RequestHandlerClass = ProxyHandler
        return self

    @property
    def env(self):
        trust = dict.fromkeys(("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"), str(self._trusted))
        return trust | {"HTTPS_PROXY": self.url, "NO_PROXY": "127.0.0.1,localhost"}

    def context_for(self, host):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._authority.issue_cert(host).configure_cert(context)
        return context


class ProxyHandler(Handler, BaseHTTPRequestHandler):
    def do_GET(self):
        if (page := self.server.model.pages.get(self.path)) is None:
            return super().do_GET()
        self._begin(200, "application/json")
        return self.wfile.write(json.dumps(page).encode())

    def do_POST(self):
        if not self.path.endswith("/revoke"):
            return super().do_POST()
        self.server.model.request_log[-1] += self.rfile.read(int(self.headers["Content-Length"])).decode()
        return self._begin(200, "application/json")

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        context = self.server.model.context_for(self.path.partition(":")[0])
        with suppress(OSError), context.wrap_socket(self.connection, server_side=True) as inner:
            ProxyHandler(inner, self.client_address, self.server)
            inner.unwrap()
