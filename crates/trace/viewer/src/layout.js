// Where the network's nodes go: by their coordinates if most have some, and else by their links.

import { extent, invert, scatter } from "./numbers.js";

/** @import { Link, NetNode, Run } from "./data.js" */
/** @import { Point } from "./surface.js" */

/** @param {Run} run */
export function neighboursOf({ nodes, links }) {
  const neighbours = nodes.map(() => /** @type {number[]} */ ([]));
  for (const [a, b] of links) {
    neighbours[a].push(b);
    neighbours[b].push(a);
  }
  return neighbours;
}

/** A place for each node, in any unit. @param {Run} run */
export function layOut(run) {
  const { nodes } = run;
  const neighbours = neighboursOf(run);
  const given = project(nodes);
  const known = given.filter((point) => point !== null);
  const usable = 2 * known.length >= nodes.length && diameter(known) > 0;
  return separate(usable ? fillIn(given, neighbours) : level(relax(neighbours)));
}

/** The longer side of the box around some points. @param {Point[]} points */
function diameter(points) {
  const [[left, right], [top, bottom]] = boundsOf(points);
  return Math.max(right - left, bottom - top);
}

/** @param {Point[]} points */
export function boundsOf(points) {
  return [extent(points.map((point) => point.x)), extent(points.map((point) => point.y))];
}

/** @param {Point[]} points */
function centreOf(points) {
  const mean = (/** @type {"x" | "y"} */ axis) =>
    points.reduce((sum, point) => sum + point[axis], 0) / points.length;
  return { x: mean("x"), y: mean("y") };
}

/**
 * Flattens the globe, cut at the widest gap between nodes.
 * @param {NetNode[]} nodes @returns {(Point | null)[]}
 */
function project(nodes) {
  const longitudes = nodes.flatMap((node) => node.longitude ?? []).sort((a, b) => a - b);
  const gaps = longitudes.map(
    (at, i) => at - (longitudes[i - 1] ?? longitudes[longitudes.length - 1] - 360),
  );
  const west = longitudes[gaps.indexOf(extent(gaps)[1])];
  const [south, north] = extent(nodes.flatMap((node) => node.latitude ?? []));
  const squeeze = Math.cos(((south + north) / 360) * Math.PI);
  return nodes.map(({ latitude, longitude, x, y }) => {
    if (latitude !== undefined && longitude !== undefined) {
      return { x: ((longitude - west + 360) % 360) * squeeze, y: -latitude };
    }
    return longitudes.length === 0 && x !== undefined && y !== undefined ? { x, y } : null;
  });
}

/**
 * Puts each node without coordinates amid its neighbours.
 * @param {(Point | null)[]} given @param {number[][]} neighbours
 */
function fillIn(given, neighbours) {
  const centre = centreOf(given.filter((point) => point !== null));
  const points = given.map((point) => point ?? centre);
  for (let round = 0; round < 30; round++) {
    neighbours.forEach((around, node) => {
      if (!given[node] && around.length > 0) points[node] = centreOf(around.map((n) => points[n]));
    });
  }
  return points;
}

/**
 * How many links lie between a node and each other.
 * @param {number[][]} neighbours @param {number} source
 */
function hopsFrom(neighbours, source) {
  const hops = new Int32Array(neighbours.length).fill(-1);
  const queue = [source];
  hops[source] = 0;
  for (const node of queue) {
    for (const next of neighbours[node]) {
      if (hops[next] >= 0) continue;
      hops[next] = hops[node] + 1;
      queue.push(next);
    }
  }
  const beyond = hops[queue[queue.length - 1]] + 2;
  return hops.map((count) => (count < 0 ? beyond : count));
}

/**
 * Makes distances on the page match distances in links, by Zheng, Pawar and Goodman's stochastic
 * descent. A large network measures only against a sample of its nodes.
 * @param {number[][]} neighbours
 */
function relax(neighbours) {
  const n = neighbours.length;
  const count = Math.min(n, Math.max(12, Math.floor(60_000 / n)));
  const pivots = [...neighbours.keys()].sort((a, b) => scatter(a) - scatter(b)).slice(0, count);
  const hops = pivots.map((pivot) => hopsFrom(neighbours, pivot));
  const widest = extent(hops.map((row) => extent(row)[1]))[1] + 1;
  const points = neighbours.map((_, i) => ({ x: scatter(2 * i + n), y: scatter(2 * i + n + 1) }));
  const rounds = n > 5000 ? 12 : n > 200 ? 30 : 60;
  for (let round = 0, draw = 0; round < rounds; round++) {
    const rate = widest ** 2 * (0.02 / widest ** 2) ** (round / (rounds - 1));
    for (let turn = 0; turn < count; turn++) {
      for (let node = 0; node < n; node++) {
        const k = Math.floor(scatter(draw++) * count);
        if (hops[k][node] > 0) nudgeToward(points[node], points[pivots[k]], hops[k][node], rate);
      }
    }
  }
  return points;
}

/**
 * Moves a point towards its ideal distance from another.
 * @param {Point} point @param {Point} pivot @param {number} ideal @param {number} rate
 */
function nudgeToward(point, pivot, ideal, rate) {
  const dx = point.x - pivot.x;
  const dy = point.y - pivot.y;
  const length = Math.sqrt(dx * dx + dy * dy) || 1;
  const pull = (Math.min(1, rate / (ideal * ideal)) * (length - ideal)) / length / 2;
  point.x -= pull * dx;
  point.y -= pull * dy;
}

/**
 * Turns a drawing so that it is wide and not tall, with the first node at the top left.
 * @param {Point[]} points
 */
function level(points) {
  const centre = centreOf(points);
  let [wide, skew] = [0, 0];
  for (const { x, y } of points) {
    wide += (x - centre.x) ** 2 - (y - centre.y) ** 2;
    skew += 2 * (x - centre.x) * (y - centre.y);
  }
  const angle = Math.atan2(skew, wide) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const turned = points.map(({ x, y }) => {
    const [dx, dy] = [x - centre.x, y - centre.y];
    return { x: dx * cos + dy * sin, y: dy * cos - dx * sin };
  });
  const [flipX, flipY] = [turned[0]?.x, turned[0]?.y].map((at) => (at > 0 ? -1 : 1));
  return turned.map(({ x, y }) => ({ x: flipX * x, y: flipY * y }));
}

/** Sets nodes that share a spot on a spiral around it. @param {Point[]} points */
function separate(points) {
  const cell = (diameter(points) || 1) / Math.max(16, 4 * Math.sqrt(points.length));
  /** @type {Map<string, number>} */
  const crowds = new Map();
  return points.map(({ x, y }) => {
    const spot = `${Math.round((2 * x) / cell)} ${Math.round((2 * y) / cell)}`;
    const rank = crowds.get(spot) ?? 0;
    crowds.set(spot, rank + 1);
    const [radius, angle] = [cell * Math.sqrt(rank), rank * 2.4];
    return { x: x + radius * Math.cos(angle), y: y + radius * Math.sin(angle) };
  });
}

/**
 * Pushes points apart where they are closer than `room`.
 * @param {Point[]} points @param {number} room
 */
export function keepApart(points, room) {
  for (let round = 0; round < 20; round++) {
    points.forEach((a, i) => {
      for (const b of points.slice(0, i)) {
        const [dx, dy] = [a.x - b.x, a.y - b.y];
        const push = (room / (Math.sqrt(dx * dx + dy * dy) || room) - 1) / 2;
        if (push <= 0) continue;
        [a.x, a.y, b.x, b.y] = [a.x + push * dx, a.y + push * dy, b.x - push * dx, b.y - push * dy];
      }
    });
  }
}

/**
 * The nodes in the order of their lanes: as the trace lists them, unless their order across the
 * drawing makes the arrows much shorter.
 * @param {Link[]} links @param {Point[]} places
 */
export function laneOrder(links, places) {
  const [[left, right], [top, bottom]] = boundsOf(places);
  const axis = right - left >= bottom - top ? "x" : "y";
  const listed = [...places.keys()];
  const across = listed.toSorted((a, b) => places[a][axis] - places[b][axis]);
  const [usual, better] = [listed, across].map((order) => {
    const lane = invert(order, order.length);
    return links.reduce((sum, [a, b]) => sum + Math.abs(lane[a] - lane[b]), 0);
  });
  return better < 0.75 * usual ? across : listed;
}
