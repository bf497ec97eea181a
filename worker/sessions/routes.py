"""One session's routes: requests that it answers itself, or whose headers it changes."""

import functools
from collections.abc import Awaitable, Callable
from weakref import WeakSet

from playwright.async_api import BrowserContext, Error, Page
from playwright.async_api import Route as Intercepted

from ...shared.ignoring import ignoring
from ...shared.wire import Route

Scope = Page | BrowserContext


async def _apply(rule: Route, intercepted: Intercepted) -> None:
    with ignoring("the page has left", Error):
        if rule.status:
            await intercepted.fulfill(status=rule.status, body=rule.body, headers=rule.headers)
        else:
            headers = {**intercepted.request.headers, **rule.headers}
            await intercepted.fallback(
                headers={name: value for name, value in headers.items() if name not in rule.removed_headers}
            )


class Routes:
    def __init__(self, rules: list[Route]) -> None:
        self._handlers: list[tuple[Route, Callable[[Intercepted], Awaitable[None]]]] = [
            (rule, functools.partial(_apply, rule)) for rule in rules
        ]
        self._scopes: WeakSet[Scope] = WeakSet()

    @property
    def all(self) -> list[Route]:
        return [rule for rule, _ in self._handlers]

    def _open_scopes(self) -> list[Scope]:
        return [scope for scope in self._scopes if not scope.is_closed()]

    async def cover(self, scope: Scope) -> None:
        if scope not in self._scopes:
            self._scopes.add(scope)
            for rule, handler in self._handlers:
                await scope.route(rule.pattern, handler)

    async def leave(self, scope: Scope) -> None:
        self._scopes.discard(scope)
        for rule, handler in self._handlers:
            await scope.unroute(rule.pattern, handler)

    async def add(self, rule: Route) -> None:
        handler = functools.partial(_apply, rule)
        for scope in self._open_scopes():
            await scope.route(rule.pattern, handler)
        self._handlers.append((rule, handler))

    async def remove(self, pattern: str | None) -> int:
        removed = [pair for pair in self._handlers if pattern in (None, pair[0].pattern)]
        self._handlers = [pair for pair in self._handlers if pair not in removed]
        for scope in self._open_scopes():
            for rule, handler in removed:
                await scope.unroute(rule.pattern, handler)
        return len(removed)
