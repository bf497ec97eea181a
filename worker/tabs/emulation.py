"""Making one tab pretend: media features, a slow network or processor, a place, a device."""

from typing import Any

from playwright.async_api import Error, Page

from ...shared.ignoring import ignoring
from ...shared.wire import Emulation, Viewport
from ..page.devtools import Send

NETWORKS = {
    "Slow 3G": (2_000, 400, 400),
    "Fast 3G": (562.5, 1_440, 675),
    "Slow 4G": (562.5, 1_440, 675),
    "Fast 4G": (165, 8_100, 1_350),
}
"""Latency in ms, and kbit/s down and up, as in Chrome DevTools' presets."""
_CSS_NAMES = {
    "color_scheme": "prefers-color-scheme",
    "contrast": "prefers-contrast",
    "forced_colors": "forced-colors",
    "reduced_motion": "prefers-reduced-motion",
}


class Emulator:
    def __init__(self, page: Page, send: Send, pixel_ratio: float) -> None:
        self._page = page
        self._send = send
        self._pixel_ratio = pixel_ratio
        self.current = Emulation()

    async def apply(self, wanted: Emulation) -> None:
        """Sends only what differs from what the tab has."""
        before = self.current
        self.current = wanted
        if wanted.media != before.media:
            await self._set_media({**dict.fromkeys(before.media, "null"), **wanted.media})
        if wanted.network != before.network:
            await self._set_network(wanted.network)
        if wanted.cpu_slowdown != before.cpu_slowdown:
            await self._send("Emulation.setCPUThrottlingRate", {"rate": wanted.cpu_slowdown})
        if wanted.geolocation != before.geolocation:
            await self._set_place(wanted.geolocation)
        if wanted.user_agent != before.user_agent:
            await self._send("Emulation.setUserAgentOverride", {"userAgent": wanted.user_agent})
        if wanted.viewport != before.viewport:
            await self._set_viewport(wanted.viewport)
        if wanted.headers != before.headers:
            await self._page.set_extra_http_headers(wanted.headers)

    async def restore_size(self) -> None:
        """After another client of the browser has changed it."""
        with ignoring("the tab is gone", Error):
            other = {"width": 1, "height": 1, "deviceScaleFactor": 1, "mobile": False}
            await self._send("Emulation.setDeviceMetricsOverride", other)
            await self._set_viewport(self.current.viewport)

    async def _set_media(self, media: dict[str, Any]) -> None:
        if media.get("contrast") in ("less", "custom"):  # Playwright's way reaches every frame, but lacks these two.
            wanted = self.current.media
            features = [{"name": _CSS_NAMES[name], "value": wanted[name]} for name in wanted if name in _CSS_NAMES]
            await self._send("Emulation.setEmulatedMedia", {"media": wanted.get("media", ""), "features": features})
        else:
            await self._send("Emulation.setEmulatedMedia", {})
            await self._page.emulate_media(**media)

    async def _set_network(self, name: str | None) -> None:
        latency, down, up = NETWORKS.get(name or "", (0, 0, 0))
        speeds = {"downloadThroughput": down * 125 or -1, "uploadThroughput": up * 125 or -1}
        await self._send("Network.enable", {})
        await self._send(
            "Network.emulateNetworkConditions", {"offline": name == "Offline", "latency": latency, **speeds}
        )

    async def _set_place(self, place: tuple[float, float] | None) -> None:
        if place:
            await self._send(
                "Emulation.setGeolocationOverride", {"latitude": place[0], "longitude": place[1], "accuracy": 1}
            )
        else:
            await self._send("Emulation.clearGeolocationOverride", {})

    async def _set_viewport(self, viewport: Viewport | None) -> None:
        await self._send(
            "Emulation.setTouchEmulationEnabled", {"enabled": bool(viewport and "touch" in viewport.traits)}
        )
        # Playwright's own idea of the size is left alone, as the one to go back to.
        size = self._page.viewport_size
        chosen = viewport or (size and Viewport(size["width"], size["height"], self._pixel_ratio))
        if not chosen:
            await self._send("Emulation.clearDeviceMetricsOverride", {})
            return
        is_landscape = "landscape" in chosen.traits
        turn = {"type": "landscapePrimary", "angle": 90} if is_landscape else {"type": "portraitPrimary", "angle": 0}
        metrics = {"width": chosen.width, "height": chosen.height, "deviceScaleFactor": chosen.ratio}
        await self._send(
            "Emulation.setDeviceMetricsOverride",
            {**metrics, "mobile": "mobile" in chosen.traits, "screenOrientation": turn},
        )
