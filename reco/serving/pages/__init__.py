"""The two pages, each as one document that holds no data and loads nothing from elsewhere."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from starlette.responses import HTMLResponse


def page(name: str) -> HTMLResponse:
    html, policy = _assembled(name)
    return HTMLResponse(html, headers={"content-security-policy": policy})


@cache
def _assembled(name: str) -> tuple[str, str]:
    def read(file: str) -> str:
        return files(__name__).joinpath(file).read_text(encoding="utf-8")

    style, script = read("style.css"), read("shared.js") + read(f"{name}.js")
    html = read("shell.html").format(style=style, body=read(f"{name}.html"), script=script)
    of_style, of_script = (b64encode(sha256(s.encode()).digest()).decode() for s in (style, script))
    return html, (
        f"default-src 'none'; style-src 'sha256-{of_style}'; script-src 'sha256-{of_script}'; "
        "connect-src 'self'; img-src data:; form-action 'none'; frame-ancestors 'none'"
    )
