"""A page that places orders, and a server that counts them and can keep its answer back."""

import asyncio
import threading

from starlette.responses import HTMLResponse, Response


class Till:
    def __init__(self, site):
        self.site = site
        self.orders = 0
        self._may_answer = threading.Event()
        self._may_answer.set()
        self.log_url = site.route(lambda _: Response(status_code=201))
        self.buy_url = site.route(self._buy, f"{self.log_url.rpartition('/')[2]}/buy")
        self.url = site.page(f"""<button id=b onclick="buy()">Buy</button>
          <button onclick="fetch('{self.log_url}', {{method: 'POST'}}).then(buy)">Log and buy</button>
          <form method=post action="{self.buy_url}"><button>Send form</button></form><p id=out></p>
          <script>
            const buy = async () => out.innerHTML = await (await fetch('{self.buy_url}', {{method: 'POST'}})).text();
            const shut = () => b.disabled = true;
          </script>""")

    async def _buy(self, _request):
        self.orders += 1
        number = self.orders
        while not self._may_answer.is_set():
            await asyncio.sleep(0.02)
        return HTMLResponse(f"Order {number}")

    def hold(self):
        self._may_answer.clear()

    def answer(self):
        self._may_answer.set()
