// The part of the URL after "#": a view's name, and what the timeline shows.

// Whatever is missing or makes no sense is left out.
export function parseAddress(hash) {
  const [name, query = ""] = hash.replace(/^#/, "").split(/\?(.*)/s);
  const fields = new URLSearchParams(query);
  const pair = (key) => {
    const times = /^(\d+(?:\.\d+)?)-(\d+(?:\.\d+)?)$/.exec(fields.get(key))?.slice(1).map(Number);
    return times?.[0] < times?.[1] ? times : null;
  };
  const whole = (key) => (/^\d+$/.test(fields.get(key)) ? Number(fields.get(key)) : null);
  return { name, state: { view: pair("view"), range: pair("range"), query: fields.get("find") ?? "",
    depth: Math.min(whole("rows") ?? 0, 2), toggled: fields.getAll("open"), launch: whole("launch") } };
}

export function formatAddress(name, { view, range, query, depth, toggled = [], launch }) {
  const pair = (times) => times && `${Math.floor(times[0])}-${Math.ceil(times[1])}`;
  const fields = new URLSearchParams([["view", pair(view)], ["range", pair(range)], ["find", query], ["rows", depth && `${depth}`],
    ["launch", launch?.toString()], ...toggled.map((id) => ["open", id])].filter(([, value]) => value)).toString();
  return `#${name}${fields && "?"}${fields}`;
}
