"""A mock OpenID Connect provider on loopback, which signs in whoever the test says."""

import base64
import hashlib
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

CLIENT, SECRET = "loquela", "a secret of this test, and of nothing else"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address, issuer = urlsplit(self.path), self.server.issuer
        if address.path == "/authorization":
            self.server.asked = asked = dict(parse_qsl(address.query))
            self.send_response(302)
            self.send_header("Location", f"{asked['redirect_uri']}?{urlencode({'code': 'c', 'state': asked['state']})}")
            self.end_headers()
        elif address.path == "/userinfo":
            self.answer(self.server.claims)
        else:
            endpoints = {f"{name}_endpoint": f"{issuer}/{name}" for name in ("authorization", "token", "userinfo")}
            self.answer({"issuer": issuer, "jwks_uri": f"{issuer}/keys", **endpoints})

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).decode().rstrip("=")
        assert (sent["client_secret"], proof) == (SECRET, self.server.asked["code_challenge"])
        claims = {"iss": self.server.issuer, "aud": CLIENT, "exp": time.time() + 60, **self.server.claims}
        self.answer({"access_token": "a", "id_token": jwt.encode(claims, SECRET)})

    def answer(self, content):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


@contextmanager
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.issuer = f"http://127.0.0.1:{server.server_port}"
        server.environment = {
            "LOQUELA_OIDC_ISSUER": server.issuer,
            "LOQUELA_OIDC_CLIENT_ID": CLIENT,
            "LOQUELA_OIDC_CLIENT_SECRET": SECRET,
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
