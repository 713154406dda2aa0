// @ts-check
// Lights the path of the lane under the pointer: all that it comes from, and all that comes from it.
// A click holds the path, so that it can be followed down a long page.
"use strict";

/** @typedef {Map<string, string[]>} Edges */

/**
 * @param {string} start
 * @param {Edges} edges
 * @returns {Set<string>}
 */
function reachable(start, edges) {
  const found = new Set([start]);
  for (const lane of found) {
    for (const next of edges.get(lane) ?? []) found.add(next);
  }
  return found;
}

/**
 * @param {Element} drawing
 * @param {string} start
 * @returns {Set<string>}
 */
function pathOf(drawing, start) {
  /** @type {[Edges, Edges]} */
  const [sources, users] = [new Map(), new Map()];
  for (const element of drawing.querySelectorAll("[data-from]")) {
    const lane = element.getAttribute("data-lane") ?? "";
    const from = element.getAttribute("data-from")?.split(" ") ?? [];
    sources.set(lane, from);
    for (const source of from) users.set(source, [...(users.get(source) ?? []), lane]);
  }
  return new Set([...reachable(start, sources), ...reachable(start, users)]);
}

/**
 * @param {EventTarget | null} target
 * @returns {boolean} Whether it is a lane.
 */
function light(target) {
  for (const element of document.querySelectorAll(".tracing, .lit")) element.classList.remove("tracing", "lit");
  const lane = target instanceof Element ? target.closest("[data-lane]") : null;
  const drawing = lane?.closest(".drawing");
  if (!lane || !drawing) return false;
  const path = pathOf(drawing, lane.getAttribute("data-lane") ?? "");
  for (const element of drawing.querySelectorAll("[data-lane]")) {
    const ends = [element.getAttribute("data-lane"), element.getAttribute("data-source")];
    element.classList.toggle("lit", ends.every((end) => end === null || path.has(end)));
  }
  drawing.classList.add("tracing");
  return true;
}

/** @type {boolean} */
let held = false;
document.addEventListener("pointerover", (event) => held || light(event.target));
document.addEventListener("click", (event) => (held = light(event.target)));
