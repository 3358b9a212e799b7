"""A small repository on loopback, whose replies a test sets."""

from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from tests.support.loopback import LoopbackServer


def record(identifier, *links, title="", sets=(), deleted=False, relation="", metadata=None):
    fields = f"<dc:title>{title or identifier}</dc:title><dc:relation>{relation}</dc:relation>"
    fields += "".join(f"<dc:identifier>{link}</dc:identifier>" for link in links)
    metadata = metadata or f'<dc xmlns:dc="http://purl.org/dc/elements/1.1/">{fields}</dc>'
    header = f"<identifier>{identifier}</identifier>" + "".join(f"<setSpec>{name}</setSpec>" for name in sets)
    if deleted:
        return f'<record><header status="deleted">{header}</header></record>'
    return f"<record><header>{header}</header><metadata>{metadata}</metadata></record>"


def page(*records, token="", error="", size=""):
    listed = f'{"".join(records)}<resumptionToken cursor="0" completeListSize="{size}">{token}</resumptionToken>'
    body = f'<error code="{error}">No.</error>' if error else f"<ListRecords>{listed}</ListRecords>"
    date = "<responseDate>2024-03-10T07:00:00Z</responseDate>"
    return f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">{date}{body}</OAI-PMH>'


class Site(LoopbackServer):
    """`replies` is by resumption token, or else by path. A reply is a text or (status, headers, text); a list is
    used up from its front, and its last reply stays."""

    def __init__(self):
        self.replies, self.asked = {}, []
        super().__init__(_Handler)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, replies = urlsplit(self.path), self.server.replies
        self.server.asked.append(self.path)
        key = dict(parse_qsl(url.query)).get("resumptionToken", url.path)
        reply = replies.get(self.path) or replies.get(key, (404, {}, ""))
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
        body = body if isinstance(body, bytes) else body.encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html", "Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
