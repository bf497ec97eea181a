// A token bucket: so much at once, and so much a second from then on.
class Allowance {
  #burst;
  #perSecond;
  #left;
  #counted = performance.now();

  constructor(burst, perSecond) {
    this.#burst = burst;
    this.#perSecond = perSecond;
    this.#left = burst;
  }

  take(amount = 1) {
    const now = performance.now();
    this.#left = Math.min(this.#burst, this.#left + ((now - this.#counted) / 1000) * this.#perSecond);
    this.#counted = now;
    if (this.#left < amount) return false;
    this.#left -= amount;
    return true;
  }
}

module.exports = { Allowance };
