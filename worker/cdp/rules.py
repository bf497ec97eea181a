"""Which commands a script may send. What is not listed is refused, so that a newer browser opens no new way out."""

import re

_OF_A_PAGE = frozenset({
    "Accessibility", "Animation", "Audits", "Autofill", "BackgroundService", "CSS", "CacheStorage", "Console", "DOM",
    "DOMDebugger", "DOMSnapshot", "DOMStorage", "Debugger", "DeviceOrientation", "Emulation", "EventBreakpoints",
    "FedCm", "Fetch", "FileSystem", "HeapProfiler", "IO", "IndexedDB", "Input", "Inspector", "LayerTree", "Log",
    "Media", "Network", "Overlay", "Page", "Performance", "PerformanceTimeline", "Preload", "Profiler", "Runtime",
    "Schema", "Security", "ServiceWorker", "Storage", "WebAudio", "WebAuthn", "WebMCP",
})  # fmt: skip
"""Domains that reach no further than the target that they are sent to, and its context."""
_BEYOND_THE_PAGE = frozenset({
    "Emulation.addScreen", "Emulation.removeScreen", "Emulation.setPrimaryScreen", "Emulation.updateScreen",
    "Page.addCompilationCache", "ServiceWorker.inspectWorker", "ServiceWorker.stopAllWorkers",
})  # fmt: skip
_ANYWHERE = frozenset({
    "Browser.getVersion", "Memory.getDOMCounters", "Runtime.runIfWaitingForDebugger", "Schema.getDomains",
})  # fmt: skip
FOR_ALL_IN_A_CONTEXT = frozenset({
    "Browser.grantPermissions", "Browser.resetPermissions", "Browser.setPermission", "Network.clearBrowserCookies",
    "ServiceWorker.setForceUpdateOnPageLoad", "ServiceWorker.stopWorker", "ServiceWorker.unregister",
    "Storage.clearCookies", "Storage.clearDataForOrigin", "Storage.clearDataForStorageKey",
    "Storage.overrideQuotaForOrigin",
})  # fmt: skip
"""Refused while another session is in that context."""
CHANGING_COOKIES = frozenset({
    "Network.clearBrowserCookies", "Network.deleteCookies", "Network.setCookie", "Network.setCookies",
    "Page.deleteCookie", "Storage.clearCookies", "Storage.clearDataForOrigin", "Storage.clearDataForStorageKey",
    "Storage.setCookies",
})  # fmt: skip
"""No event tells of what these do."""
_HARMLESS_ADDRESS = re.compile(r"(https?|data|blob):|about:(blank|srcdoc)($|[?#])", re.IGNORECASE)


def is_allowed(method: str, *, on_browser: bool) -> bool:
    """For a command that we pass on as it is."""
    is_of_page = method.partition(".")[0] in _OF_A_PAGE and method not in _BEYOND_THE_PAGE
    return method in _ANYWHERE or (is_of_page and not on_browser)


def is_input(method: str) -> bool:
    return method.startswith("Input.") or method in ("Page.navigate", "Page.navigateToHistoryEntry", "Page.reload")


def is_harmless_address(url: str) -> bool:
    """Chromium's own pages can list every tab, and end the browser."""
    return _HARMLESS_ADDRESS.match(url) is not None
