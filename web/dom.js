// Builds elements. Text reaches the page only as text nodes, never as markup.
import { known, printable } from "#format";

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (known(child) && child !== false) element.append(child instanceof Node ? child : printable(child));
  }
  return element;
}

export function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (known(value) && value !== false) element.setAttribute(name, printable(value));
  }
  return fill(element, children);
}

export const h = (tag, attributes = {}, ...children) => dress(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const faint = (...children) => h("span", { class: "faint" }, children);
export const code = (text) => h("code", {}, text);
export const note = (...children) => h("p", { class: "faint" }, children);
export const card = (title, ...children) => h("div", { class: "card" }, h("h2", {}, title), children);
export const swatch = (color) => h("span", { class: "swatch", style: `background:${color}` });
export const loudTag = (text) => h("span", { class: "tag loud" }, text);

// A value with its source, or the reason for its absence. Null if it was not read.
export function reading(device, path, format = String) {
  const value = path.split(".").reduce((object, key) => object?.[key], device);
  if (value === undefined) return null;
  if (value === null) return faint(`unknown (${device.unknown?.[path] ?? "no reason given"})`);
  return [format(value), h("span", { class: "tag" }, device.sources?.[path] ?? "recorded")];
}

export const facts = (pairs) => h("dl", {},
  pairs.filter(([, value]) => known(value)).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

export const deviceTitle = (device) =>
  [device.id, " ", faint(device.name ?? "unknown model"), device.simulated && loudTag("simulated")];

export const brokenBackends = (backends) => backends.filter(({ state }) => state !== "ok" && state !== "absent").map((backend) =>
  h("p", { class: "bad" }, `${backend.name}: ${backend.state}: ${backend.detail}. ${backend.advice}`));

export function keepScrolling(view, redraw) {
  const scrolled = [...view.querySelectorAll(".scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
  redraw();
  view.querySelectorAll(".scroll").forEach((box, index) => box.scrollTo(...(scrolled[index] ?? [0, 0])));
}
