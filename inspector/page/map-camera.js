// Which part of the world the map shows. As on the screen, y grows downwards.

/** @typedef {import("./map-data.js").Box} Box */

const FARTHEST = 1e15; // the server places nothing beyond this

export class Camera {
  x = 0; // the centre, in the world
  y = 0;
  scale = 1; // pixels to a unit
  width = 0; // in CSS pixels
  height = 0;

  /** @param {number} x */
  screenX(x) {
    return (x - this.x) * this.scale + this.width / 2;
  }

  /** @param {number} y */
  screenY(y) {
    return (y - this.y) * this.scale + this.height / 2;
  }

  /** @param {number} left @param {number} top @returns {[number, number]} */
  worldAt(left, top) {
    return [
      this.x + (left - this.width / 2) / this.scale,
      this.y + (top - this.height / 2) / this.scale,
    ];
  }

  /** What is on the screen or within `margin` pixels of it. @param {number} margin @returns {Box} */
  view(margin) {
    return [
      ...this.worldAt(-margin, -margin),
      ...this.worldAt(this.width + margin, this.height + margin),
    ];
  }

  /** The inverse of `view`. @param {Box} view @param {number} margin */
  show([left, top, right, bottom], margin) {
    this.x = (left + right) / 2;
    this.y = (top + bottom) / 2;
    this.scale = (this.width + 2 * margin) / (right - left);
  }

  /** @param {number} across @param {number} down in pixels */
  pan(across, down) {
    this.x = Math.max(-FARTHEST, Math.min(FARTHEST, this.x - across / this.scale));
    this.y = Math.max(-FARTHEST, Math.min(FARTHEST, this.y - down / this.scale));
  }

  /** Keeps the point under a pixel where it is. @param {number} factor @param {number} left @param {number} top */
  zoom(factor, left, top) {
    const [x, y] = this.worldAt(left, top);
    // Any closer, and a double could not tell one pixel from the next.
    const closest = 1e13 / Math.max(Math.abs(x), Math.abs(y), 1e-3);
    this.scale = Math.max(100 / FARTHEST, Math.min(closest, this.scale * factor));
    this.pan(left - this.screenX(x), top - this.screenY(y));
  }

  /** The least of 1, 2, 5, 10, 20... that is at least `pixels` long. @param {number} pixels */
  roundLength(pixels) {
    const least = pixels / this.scale;
    const power = 10 ** Math.floor(Math.log10(least));
    return power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
  }
}

/** A number for a label. @param {number} value @param {number} digits significant ones */
export function brief(value, digits = 3) {
  const size = Math.abs(value);
  if (size >= 1e9 || (size > 0 && size < 1e-4))
    return value.toExponential(Math.min(digits, 15) - 1);
  return value.toLocaleString(
    "en",
    size >= 10 ** digits ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits },
  );
}
