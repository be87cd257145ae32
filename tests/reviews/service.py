"""OpenReview's API 2, as far as the extractor uses it, in the shapes that the official client's source reads."""

import json
import threading
import time
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

HOUR = 3_600_000
PASSWORD, TOKEN, TEXT, NAME = "invented-password", "invented-token", "An invented opinion.", "~Invented_Name1"


def at(text):
    return int(datetime.fromisoformat(f"{text}Z").timestamp() * 1000)


class Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.notes, self.edits, self.requests = [], {}, []
        self.faults = {}  # a status, by the number of the request
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def submit(self, venue, area=None, state=""):
        number = len(self.notes) + 1
        content = {"title": TEXT, "authorids": [NAME], "venueid": f"{venue}/{state}".strip("/"), "primary_area": area}
        note = {
            "id": f"forum{number:06}",
            "number": number,
            "invitations": [f"{venue}/-/Submission"],
            "content": {name: {"value": value} for name, value in content.items() if value},
            "details": {"replies": []},
        }
        self.notes.append(note)
        return note

    def reply(self, note, created, kind="Official_Review", own_edits=(), others_edits=(), **more):
        """Edits are given in milliseconds after the reply was made. Dates that a user can set are all wrong."""
        replies = note["details"]["replies"]
        id, signed = f"{note['id']}reply{len(replies)}", [NAME if len(replies) % 2 else f"Reviewer_{len(replies)}"]
        times = {"tcdate": created, "tmdate": created + max([0, *own_edits, *others_edits]), "cdate": 1, "mdate": 1}
        invitation = note["invitations"][0].replace("/-/Submission", f"/Submission{note['number']}/-/{kind}")
        content = {"review": {"value": TEXT}}
        replies.append(
            {"id": id, "invitations": [invitation], "signatures": signed, "content": content, **times, **more}
        )
        edits = [(signed, delay) for delay in (0, *own_edits)] + [(["Program_Chairs"], delay) for delay in others_edits]
        self.edits[id] = [
            {"signatures": by, "tcdate": created + delay, "cdate": 1, "note": {"id": id, "content": content}}
            for by, delay in reversed(edits)
        ]


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body, **headers):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self):
        self.server.requests.append((time.monotonic(), self.path))
        if json.loads(self.rfile.read(int(self.headers["Content-Length"])))["password"] != PASSWORD:
            return self.answer(400, {"name": "Error", "message": "Invalid username or password"})
        self.answer(200, {"token": TOKEN, "user": {"profile": {"id": NAME}}})

    def do_GET(self):
        service, address = self.server, urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        service.requests.append((time.monotonic(), self.path))
        if status := service.faults.get(len(service.requests)):
            return self.answer(status, {"name": "RateLimitError"}, **{"Retry-After": "1"} if status == 429 else {})
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.answer(403, {"name": "ForbiddenError"})
        if address.path == "/notes/edits":
            return self.answer(200, {"edits": service.edits[query["note.id"]]})
        notes = [note for note in service.notes if query["invitation"] in note["invitations"]]
        page = [note for note in notes if note["id"] > query.get("after", "")][: int(query["limit"])]
        self.answer(200, {"notes": page} | ({"count": len(notes)} if query.get("count") == "true" else {}))

    def log_message(self, *_):
        pass
