// The colours of series, which a chart shares with its table or legend.
import { isOther, OTHER } from "../series.js";
/** @import {Plot} from "../series.js" */

const FIRST_COLORS = "#3b76d9 #ef8a17 #2fa866 #d9485f #8b62d9 #17a9bd #c9a800 #d965b8 #7a9a2e #a56a43".split(" ");
export const OTHER_COLOR = "#a9b1bd";

/** Steps of this many degrees never return to a hue, and keep neighbours far apart. */
const GOLDEN_ANGLE = 137.508;

/**
 * Returns the colour of series `i`. Colours beyond FIRST_COLORS are darker or lighter than any colour in that list.
 * @param {number} i
 */
const colorAt = (i) =>
  FIRST_COLORS[i] ?? `hsl(${Math.round(i * GOLDEN_ANGLE) % 360}, 65%, ${[32, 76, 38, 68][i % 4]}%)`;

/**
 * Returns a colour for each series. In a Sankey diagram, a series has the colour of the node at which it starts. In a
 * chart with no time axis, all the measures of one row share a colour.
 * @param {Plot} plot @param {string} view
 */
export function colorsOf({ series, times, valueNames }, view) {
  /** @type {Map<string, string>} */
  const known = new Map();
  return series.map(({ keys }, i) => {
    if (isOther(keys) || (view === "sankey" && keys[0] === OTHER)) return OTHER_COLOR;
    if (view !== "sankey") return colorAt(times.length > 0 ? i : Math.floor(i / valueNames.length));
    const origin = JSON.stringify(keys[0]);
    if (!known.has(origin)) known.set(origin, colorAt(known.size));
    return /** @type {string} */ (known.get(origin));
  });
}
