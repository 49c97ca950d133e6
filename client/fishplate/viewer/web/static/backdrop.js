// What trains do not change: track, platforms, footpaths and signs. Drawn when the camera moves.

import { INK, blank, clamp, distanceText, font, kmh, roundNumber } from "./look.js";
import { grown, inside, overlap } from "./polyline.js";

const MOST_SIGNS = 150;

/** In pixels, how wide things are drawn: true to scale on a map where that can be seen. */
export function gauges({ drawn, cell }, { scale }) {
  const train = drawn ? clamp(0.52 * cell * scale, 4, 36) : clamp(3.2 * scale, 5, 36);
  const track = drawn ? clamp(train / 4, 1, 9) : clamp(0.9 + 1.1 * scale, 1, 9);
  return { train, track };
}

export const platformRadius = ({ track }) => track * 3.6;

export function stroke(pen, path, colour, width, alpha = 1) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: alpha });
  pen.stroke(path);
  pen.globalAlpha = 1;
}

export function disc(path, [x, y], radius) {
  path.moveTo(x + radius, y);
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

export function fill(pen, path, colour) {
  pen.fillStyle = colour;
  pen.fill(path);
}

/** `line` is the one that the diagram shows. Returns the boxes of the signs and the scale, in pixels. */
export function drawBackdrop(canvas, camera, network, line) {
  const pen = blank(canvas, camera.width, camera.height);
  const width = gauges(network, camera);
  const view = grown(camera.box, 40 / camera.scale);
  const traced = (ways) => {
    const path = new Path2D();
    for (const { points, box } of ways) if (overlap(box, view)) camera.trace(path, points);
    return path;
  };

  const tracks = traced(network.tracks);
  if (width.track > 1.5) stroke(pen, tracks, INK.ballast, width.train * 1.5);
  else Object.assign(pen, { lineCap: "butt", lineJoin: "bevel" }); // far quicker for a whole city
  const visible = ({ box }) => (box[2] - box[0] + box[3] - box[1]) * camera.scale > 8;
  for (const footpath of network.footpaths.filter(visible)) {
    stroke(pen, traced([footpath]), INK.footpath, Math.max(footpath.width * camera.scale, 3));
  }
  const platforms = new Path2D();
  for (const at of network.stations.flatMap((station) => station.platforms)) {
    if (inside(at, view)) disc(platforms, camera.toScreen(at), platformRadius(width));
  }
  fill(pen, platforms, INK.platform);
  stroke(pen, tracks, INK.track, width.track);
  stroke(pen, traced(line.tracks), INK.charted, width.track);

  const signs = network.signs.filter((sign) => inside(sign.at, view));
  const boards =
    signs.length <= MOST_SIGNS ? signs.map((sign) => drawSign(pen, camera, sign, width.train)) : [];
  return [...boards, drawScale(pen, camera)];
}

function drawSign(pen, camera, { at, kind, value }, clearance) {
  const [x, y] = camera.toScreen(at);
  const text = kind === "speed_limit" && value ? kmh(value) : kind.replace("_", " ");
  Object.assign(pen, { font: font(9), textAlign: "center" });
  const width = pen.measureText(text).width + 8,
    board = new Path2D();
  board.roundRect(x - width / 2, y + clearance, width, 13, 3);
  fill(pen, board, INK.grid);
  fill(pen, disc(new Path2D(), [x, y], 2), INK.quiet);
  pen.fillText(text, x, y + clearance + 7);
  return [x - width / 2, y + clearance, x + width / 2, y + clearance + 13];
}

function drawScale(pen, { scale, height }) {
  const metres = roundNumber(110 / scale),
    bar = new Path2D(),
    y = height - 16;
  bar.moveTo(16, y - 4);
  bar.lineTo(16, y);
  bar.lineTo(16 + metres * scale, y);
  bar.lineTo(16 + metres * scale, y - 4);
  stroke(pen, bar, INK.quiet, 1);
  Object.assign(pen, { font: font(11), textAlign: "left", fillStyle: INK.quiet });
  pen.fillText(distanceText(metres), 24 + metres * scale, y - 2);
  return [0, y - 26, 170, height];
}
