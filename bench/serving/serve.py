"""`serve`: one or two saved systems as a web service."""

import ipaddress
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import uvicorn
from starlette.middleware.trustedhost import TrustedHostMiddleware

from ...core.errors import InputError
from ...systems.progress import Progress
from ..config.serving_options import ServeArguments
from .answers import Answerer
from .app import PATHS, application

_MOST_CONNECTIONS = 2048
"""Beyond these a caller gets the status 503, so that waiting requests cannot fill the memory."""


def serve(options: ServeArguments, progress: Progress, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. Once the models are loaded, `announce` gets the address of each."""
    with _listening(options.host, options.port) as listener, ThreadPoolExecutor(1) as worker:
        models = [Answerer(folder, options, progress) for folder in (options.folder, options.other) if folder]
        app = application(models, options, worker)
        address, port = listener.getsockname()[:2]
        host = f"[{address}]" if listener.family == socket.AF_INET6 else address
        if ipaddress.ip_address(address).is_loopback:  # or a web site could point its own name at this machine
            app.add_middleware(TrustedHostMiddleware, allowed_hosts=["localhost", host, options.host])
        else:
            progress.note("Warning: anyone who can reach this machine can ask the models, and read what they quote.")
        for _, path in zip(models, PATHS, strict=False):
            announce(f"http://{host}:{port}{path}".removesuffix("/"))
        progress.note(f"Open http://{host}:{port} in a browser to chat. Press Ctrl-C to stop.")
        config = uvicorn.Config(app, log_level="warning", limit_concurrency=_MOST_CONNECTIONS, lifespan="off")
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    """The port is taken before the models are loaded, which may take long. Callers who come early wait."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Give another --port or --host.") from None
    # Otherwise a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
