"""A mitmproxy add-on: a sign-in before the dashboard, which is under /closed, and /open with a free API."""

from mitmproxy import http

FORM = '<!doctype html><title>Sign in</title><form method="post"><button>Sign in</button></form>'


def request(flow):
    asked = flow.request
    _, prefix, rest = asked.path.split("/", 2) if asked.path.count("/") > 1 else ("", "", "")
    if not prefix:
        flow.response = http.Response.make(204)
    elif "session" in asked.cookies or (prefix == "open" and rest.startswith("api/")):
        asked.path = f"/{rest}"
    elif asked.method == "POST" and not rest.startswith("api/"):
        flow.response = http.Response.make(
            303, "", {"Location": asked.path, "Set-Cookie": "session=1; Path=/"}
        )
    else:
        flow.response = http.Response.make(200, FORM, {"Content-Type": "text/html"})
