// Numbers and text, as the page writes them.
export const range = (count) => Array.from({ length: count }, (_, index) => index);
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const known = (value) => value !== null && value !== undefined;

export function printable(text) {
  return String(text).replace(/[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (character) => "\\x" + character.charCodeAt(0).toString(16).padStart(2, "0"));
}

// A C++ or Numba kernel's name without its type, namespaces and ABI tags, which would take all of a label's room.
export const briefName = (name) =>
  (/^void |\[abi:/.test(name) ? name.replace(/^void |\[abi:\w*\]|(\b\w+|\(anonymous namespace\))::/g, "") : name);

// The labels of things that are listed together. Those that would read the same keep their whole names.
export function briefNames(named) {
  const owners = new Map();
  for (const { name } of named) owners.set(briefName(name), (owners.get(briefName(name)) ?? name) === name ? name : "");
  return (name) => (owners.get(briefName(name)) === name ? briefName(name) : name);
}

function scaled(value, base, units, text) {
  if (!known(value)) return "unknown";
  let unit = 0;
  for (; Math.abs(value) >= base && unit < units.length - 1; ++unit) value /= base;
  return `${text(value, unit)} ${units[unit]}`;
}
const threeDigits = (value) => Number(value.toPrecision(3));
export const bytes = (value) =>
  scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"], (size, unit) => size.toFixed(unit ? 1 : 0));
export const duration = (value) => scaled(value, 1000, ["ns", "µs", "ms", "s"], threeDigits);
export const bandwidth = (value) => scaled(value, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"], threeDigits);
export const count = (value) => (known(value) ? value.toLocaleString("en-US") : "unknown");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const withUnit = (unit) => (value) => (known(value) ? `${count(value)} ${unit}` : "unknown");
export const share = (part, whole) => (whole > 0 ? `${(100 * part / whole).toFixed(1)}%` : "unknown");
