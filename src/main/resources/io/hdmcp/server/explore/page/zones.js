// Writes and reads times in a time zone.

const DAY = 86_400;

/** @type {Map<string, Intl.DateTimeFormat>} */
const formats = new Map();

/**
 * Returns the zone's offset at that time, such as "+01:00". Throws if the browser does not know the zone.
 * @param {number} seconds @param {string} timeZone
 */
export function offsetTextOf(seconds, timeZone) {
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  formats.set(timeZone, format);
  return /[-+]\d\d:\d\d/.exec(format.format(seconds * 1000))?.[0] ?? "+00:00";
}

/** The seconds by which the zone's clocks are ahead of UTC. @param {number} seconds @param {string} zone */
export const offsetOf = (seconds, zone) => -Date.parse(`1970-01-01T00:00${offsetTextOf(seconds, zone)}`) / 1000;

/** @param {number} seconds as 2026-01-01T00:00:00, in UTC */
export const iso = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19);

/** @param {number} seconds @param {string} [zone] */
export const formatTime = (seconds, zone = "UTC") => iso(seconds + offsetOf(seconds, zone)).replace("T", " ");

/**
 * Rewrites a UTC timestamp with the zone's offset. Any other text is returned unchanged.
 * @param {string} text @param {string} zone
 */
export function inZone(text, zone) {
  const [, whole, fraction = ""] = /^(\d{4}-[-\d]+T[\d:]+)(\.\d+)?Z$/.exec(text) ?? [];
  if (!whole || zone === "UTC") return text;
  const seconds = Date.parse(`${whole}Z`) / 1000;
  return iso(seconds + offsetOf(seconds, zone)) + fraction + offsetTextOf(seconds, zone);
}

/**
 * Returns the instants at which the zone's clocks show `clock`: none if they skip it, and two if they repeat it.
 * @param {number} clock @param {string} zone
 */
const instantsOf = (clock, zone) =>
  [...new Set([clock - DAY, clock + DAY].map((near) => clock - offsetOf(near, zone)))].filter(
    (seconds) => seconds + offsetOf(seconds, zone) === clock,
  );

/**
 * Formats a time, and adds the offset if the zone's clocks show that time twice.
 * @param {number} seconds @param {string} zone
 */
export const unambiguousTime = (seconds, zone) =>
  formatTime(seconds, zone) +
  (instantsOf(seconds + offsetOf(seconds, zone), zone).length > 1 ? offsetTextOf(seconds, zone) : "");

/**
 * Parses a date with an optional time into Unix seconds, or returns NaN if it is malformed or does not exist. A time in
 * an hour that the clocks repeat is read as the first occurrence.
 * @param {string} text @param {string} zone for text that has no offset
 */
export function parseTime(text, zone) {
  const [, date, minute = "00:00", second = ":00", offset] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d?:\d\d)(:\d\d)?(Z|[-+]\d\d:\d\d)?)?$/.exec(text.trim()) ?? [];
  const written = `${date}T${minute.padStart(5, "0")}${second}`;
  const clock = Date.parse(`${written}Z`) / 1000;
  if (!(clock >= 0) || !iso(clock).startsWith(date)) return NaN;
  return offset ? Date.parse(written + offset) / 1000 : (instantsOf(clock, zone)[0] ?? NaN);
}
