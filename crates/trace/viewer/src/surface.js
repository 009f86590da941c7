// A canvas that fills its parent, and the gestures made on it.

/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {{x: number, y: number}} Point */

/**
 * Gives a canvas a size in CSS pixels, sharp on any screen, and wipes it.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
export function freshPen(canvas, width, height) {
  const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1])
    [canvas.width, canvas.height] = pixels;
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  return pen;
}

export class Surface {
  canvas = document.createElement("canvas");
  width = 0;
  height = 0;

  /** @param {HTMLElement} parent @param {() => void} resized */
  constructor(parent, resized) {
    parent.append(this.canvas);
    [this.width, this.height] = [parent.clientWidth, parent.clientHeight];
    new ResizeObserver(() => {
      if (this.width === parent.clientWidth && this.height === parent.clientHeight) return;
      [this.width, this.height] = [parent.clientWidth, parent.clientHeight];
      resized();
    }).observe(parent);
  }

  wipe() {
    return freshPen(this.canvas, this.width, this.height);
  }
}

/**
 * @typedef {object} Gestures
 * @property {(dx: number, dy: number, start: Point, at: Point) => void} drag
 * @property {(factor: number, at: Point, shift: boolean) => void} zoom
 * @property {(at: Point) => void} click
 * @property {(at: Point | null, event: MouseEvent) => void} hover
 */

/** How far a pointer may slip during a click. */
const SLIP = 4;

/** @param {HTMLElement} target @param {Gestures} gestures */
export function listen(target, { drag, zoom, click, hover }) {
  /** The pointers that are down. @type {Map<number, Point>} */
  const down = new Map();
  let start = { x: 0, y: 0 };
  let dragging = false;
  const locate = (/** @type {MouseEvent} */ event) => {
    const { left, top } = target.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };

  target.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    target.setPointerCapture(event.pointerId);
    down.set(event.pointerId, (start = locate(event)));
    dragging = down.size > 1;
  });
  target.addEventListener("pointermove", (event) => {
    const [before, at] = [down.get(event.pointerId), locate(event)];
    if (!before) return hover(at, event);
    dragging ||= distance(start, at) > SLIP;
    if (!dragging) return;
    hover(null, event);
    down.set(event.pointerId, at);
    const other = [...down.values()].find((point) => point !== at);
    if (other) zoom((distance(other, at) + 1) / (distance(other, before) + 1), other, false);
    else drag(at.x - before.x, at.y - before.y, start, at);
  });
  target.addEventListener("pointerup", (event) => {
    if (down.delete(event.pointerId) && !dragging) click(start);
  });
  target.addEventListener("pointercancel", (event) => down.delete(event.pointerId));
  target.addEventListener("pointerleave", (event) => hover(null, event));
  target.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      hover(null, event);
      const { deltaX, deltaY, shiftKey, ctrlKey } = event;
      // A pinch on a touchpad comes as small steps with Ctrl; Shift may turn a wheel sideways.
      const turn = Math.max(-60, Math.min(60, (deltaY || deltaX) * (ctrlKey ? 3 : 1)));
      if (!shiftKey && Math.abs(deltaX) > Math.abs(deltaY))
        drag(-deltaX, 0, { x: NaN, y: NaN }, start);
      else zoom(Math.exp(-turn / 250), locate(event), shiftKey);
    },
    { passive: false },
  );
}

/** @param {Point} a @param {Point} b */
export function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}
