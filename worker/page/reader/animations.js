// Animations that are worth waiting for.

export const LONGEST_ANIMATION = 1000;
const DECORATION = /color|shadow|outline|border|background|fill|stroke|filter|decoration|^(offset|easing|composite|computedOffset)$/i;

/** @type {(since: number) => Animation[]} Short ones that move, show or hide something, and began after that time. */
export const movingAnimations = (since) =>
  document.getAnimations().filter((animation) => {
    const effect = /** @type {KeyframeEffect | null} */ (animation.effect);
    const isShort = Number(effect?.getComputedTiming().endTime) <= LONGEST_ANIMATION;
    if (!effect || !isShort || animation.playState !== "running" || Number(animation.startTime ?? Infinity) < since - 20) return false;
    const moved = effect.getKeyframes().flatMap(Object.keys).filter((name) => !DECORATION.test(name));
    // A scrollbar or a ripple fades, and has nothing to read.
    return moved.some((name) => name !== "opacity") || (moved.length > 0 && Boolean(effect.target?.textContent));
  });
