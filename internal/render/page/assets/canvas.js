// A canvas whose x is time.
import {data, stamp} from './data.js';
import {clamp} from './format.js';

const day = 864e5;
/** The steps of a time axis, in milliseconds. */
const axisSteps = [1, 5, 20, 100, 200, 500, 1e3, 2e3, 5e3, 1e4, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5, 72e5, 216e5, 432e5];

export class TimeCanvas {
  /**
   * What can be pointed at. Of two on one spot, the first is.
   * @type {Target[]}
   */
  targets = [];
  /**
   * The causes that have been drawn, for the legend.
   * @type {Set<string>}
   */
  causes = new Set();
  /**
   * The other things that have been drawn, by their classes in the style sheet.
   * @type {Set<string>}
   */
  marks = new Set();

  /**
   * Clears the canvas.
   * @param {HTMLCanvasElement} canvas
   * @param {Period} period
   */
  constructor(canvas, period) {
    this.period = period;
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    this.style = getComputedStyle(canvas);
    this.ctx = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    this.ctx.scale(devicePixelRatio, devicePixelRatio);
    this.ctx.font = `11px ${this.style.fontFamily}`;
  }

  /** @param {string} name of a property of the style sheet */
  color(name) {
    return this.style.getPropertyValue(name);
  }

  /** @param {number} time */
  xOf(time) {
    return ((time - this.period[0]) / (this.period[1] - this.period[0])) * this.width;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.period[0] + clamp(x / this.width, 0, 1) * (this.period[1] - this.period[0]);
  }

  /**
   * Fills the part of a period that is in sight, and returns its left and its right.
   * @param {Period} period
   * @param {number} top
   * @param {number} height
   * @param {string} color
   * @param {number} least width, if any of it is in sight
   * @returns {[number, number]}
   */
  band(period, top, height, color, least = 0) {
    const [start, end] = period.map((time) => this.xOf(time));
    const [left, right] = [start, Math.max(end, start + least)].map((x) => clamp(x, 0, this.width));
    this.ctx.fillStyle = this.color(color);
    if (right > left) this.ctx.fillRect(left, top, Math.max(right - left, 1), height);
    return [left, right];
  }

  /**
   * Fills a band in the colour of a mark that the key explains.
   * @param {string} mark
   * @param {Period} period
   * @param {number} top
   * @param {number} height
   */
  area(mark, period, top, height) {
    const room = this.band(period, top, height, `--${mark}`);
    if (room[1] > room[0]) this.marks.add(mark);
    return room;
  }

  /**
   * Writes text from the left of some room, and reports whether it fits.
   * @param {string} text
   * @param {[number, number]} room
   * @param {number} y
   * @param {string} color
   */
  label(text, [left, right], y, color) {
    if (left + 4 + this.ctx.measureText(text).width > right) return false;
    this.ctx.fillStyle = this.color(color);
    this.ctx.fillText(text, left + 4, y);
    return true;
  }

  /** @param {number} top of the axis, where its lines through the lanes end */
  axis(top) {
    const [from, to] = this.period.map((time) => data.origin + time / 1e3);
    const wanted = (to - from) / Math.max(2, this.width / 110);
    const step = axisSteps.find((ms) => ms >= wanted) ?? Math.ceil(wanted / day) * day;
    let digits = step >= 6e4 ? [11, 16] : [11, step >= 1e3 ? 19 : 23];
    if (to - from > day / 2) digits = step >= day ? [0, 10] : [5, 16];
    for (let ms = Math.ceil(from / step) * step; ms <= to; ms += step) {
      const time = (ms - data.origin) * 1e3;
      const x = Math.round(this.xOf(time));
      this.ctx.fillStyle = this.color('--grid');
      this.ctx.fillRect(x, 0, 1, top + 16);
      this.label(stamp(time).slice(...digits), [x, this.width], top + 15, '--soft');
    }
  }
}
