"""The proxy that a browser would use if it had no policy. The policy's own proxy goes through that one."""

import fnmatch
import ipaddress
import urllib.request
from collections.abc import Mapping
from typing import Any, cast

from ...shared.errors import Code, FleetError
from ...shared.ignoring import ignoring
from ...shared.policy import split_origins
from ...shared.proxies import proxy_settings
from ...shared.wire import LaunchSpec

ProxySettings = dict[str, str]
_PROXY_FLAGS = ("--proxy-server", "--proxy-pac-url", "--proxy-auto-detect", "--proxy-bypass-list", "--no-proxy-server")
_SCHEMES = ("all", "http", "https")


class Upstream:
    """That of the launch options, or else of the client's variables, or else of the system's settings."""

    def __init__(self, spec: LaunchSpec) -> None:
        options = spec.browser_options
        if flag := next((each for each in options.get("args", []) if each.startswith(_PROXY_FLAGS)), None):
            problem = f"A policy cannot be combined with the browser argument {flag.partition('=')[0]}."
            raise FleetError(Code.INVALID_ARGUMENT, f"{problem} Name the proxy with browserfleet's own --proxy-server.")
        self._named: ProxySettings | None = options.get("proxy")
        self._variables = {} if self._named else _in_variables({**spec.environment, **options.get("env", {})})
        found = {} if self._named else self._variables or urllib.request.getproxies()
        self._by_scheme = {scheme: proxy_settings(found[scheme]) for scheme in _SCHEMES if scheme in found}
        if any(each and each["server"].startswith("https:") for each in (self._named, *self._by_scheme.values())):
            problem = "A policy cannot be combined with an https:// proxy."
            raise FleetError(Code.INVALID_ARGUMENT, f"{problem} Use its http:// or SOCKS port.")

    def for_place(self, host: str, port: int) -> ProxySettings | None:
        if self._named:
            return None if _is_listed(host, self._named.get("bypass")) else self._named
        if not self._by_scheme or _is_loopback(host) or self._is_exempt(host, port):
            return None
        # SOCKS does not tell the scheme, so only a usual port is taken to show it.
        schemes = {80: ("all", "http"), 443: ("all", "https")}.get(port, _SCHEMES)
        return next((self._by_scheme[scheme] for scheme in schemes if scheme in self._by_scheme), None)

    def _is_exempt(self, host: str, port: int) -> bool:
        if not self._variables:
            return bool(urllib.request.proxy_bypass(host))
        by_name = cast(Any, urllib.request).proxy_bypass_environment(f"{host}:{port}", self._variables)
        return by_name or _is_listed(host, self._variables.get("no"))


def _in_variables(environment: Mapping[str, str]) -> dict[str, str]:
    values = {
        name: environment.get(f"{name}_proxy") or environment.get(f"{name}_proxy".upper()) for name in (*_SCHEMES, "no")
    }
    return {name: value for name, value in values.items() if value}


def _is_listed(host: str, patterns: str | None) -> bool:
    for pattern in split_origins(patterns):
        if fnmatch.fnmatch(host, f"*{pattern}" if pattern.startswith(".") else pattern):
            return True
        with ignoring("one of the two is a name", ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(pattern, strict=False):
                return True
    return False


def _is_loopback(host: str) -> bool:
    """Chromium sends that to no proxy of the environment."""
    with ignoring("it is a name, not an address", ValueError):
        return ipaddress.ip_address(host).is_loopback
    return f".{host.rstrip('.')}".endswith(".localhost")
