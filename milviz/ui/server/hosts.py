"""The server answers only to the host names that it was started for.

Otherwise a web page could point its own name at this machine (DNS rebinding) and use the dashboard.
Streamlit's `server.allowedHosts` covers the WebSocket alone, and is empty unless it is set.
"""

import socket
from collections.abc import Sequence

import psutil
import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp

_EVERY_INTERFACE = (None, "", "0.0.0.0", "::")


def host_names(address: str | None, more: Sequence[str]) -> list[str]:
    """This machine as it calls itself, the address to listen on, and the names that the user gave."""
    names = ["localhost", "127.0.0.1", "::1", *more]
    if address in _EVERY_INTERFACE:
        interfaces = (each for found in psutil.net_if_addrs().values() for each in found)
        names += [each.address for each in interfaces if each.family in (socket.AF_INET, socket.AF_INET6)]
        names += [socket.gethostname(), f"{socket.gethostname().partition('.')[0]}.local"]
    else:
        names.append(str(address))
    return [f"[{name}]" if ":" in name and not name.startswith("[") else name for name in names]


def _guarded(app: ASGIApp) -> ASGIApp:
    more = [st.get_option("browser.serverAddress"), *st.get_option("server.allowedHosts")]
    return TrustedHostMiddleware(app, host_names(st.get_option("server.address"), more), www_redirect=False)


GUARD = Middleware(_guarded)
