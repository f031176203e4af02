"""The workbench's files. They hold no secret, and all that the page does goes over /ws."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pie_contracts import ErrorCode, PieError

_BUNDLE = Path(__file__).parents[1] / "workbench.bundle"
_MEDIA_TYPES = {  # Not `mimetypes`, which on Windows believes the registry.
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".woff2": "font/woff2",
}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "img-src 'self' data: blob:",
    "connect-src 'self' data: blob:",  # three.js fetches a model's own buffers and textures.
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


async def _serve(request: Request) -> Response:
    name = request.path_params.get("name", "index.html")
    files = {file.name: file for file in _BUNDLE.glob("*") if file.suffix in _MEDIA_TYPES}
    if not files:
        raise PieError(ErrorCode.NOT_FOUND, "The workbench has not been built. In a clone, run `npm run build`.")
    if not (file := files.get(name)):
        raise PieError(ErrorCode.NOT_FOUND, f"The workbench has no file {name}.")
    return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix], headers=_HEADERS)


WORKBENCH_ROUTES = [Route("/", _serve), Route("/workbench/{name}", _serve)]
