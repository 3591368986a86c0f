// The ECharts option for a Sankey diagram.
import { withSiPrefix } from "../format.js";
import { keyText, OTHER } from "../series.js";
import { OTHER_COLOR } from "./colors.js";
import { tooltip } from "./tooltip.js";
/** @import {Drawing, Look} from "./chart.js" */
/** @import {Plot, Series} from "../series.js" */

const MARGIN = 12;
const LABEL_HEIGHT = 12;

/** @typedef {{name: string, text: string, dimension: number, seriesAt: number, total: number, drawn: number, key: unknown}} Node */

/**
 * Returns the dimensions that have an Other, and the series that are Other in all of those dimensions. Such series show
 * no relation and would crowd out the rest, so they are not drawn.
 * @param {Plot} plot
 */
export function undrawnOf({ keyNames, series }) {
  const cut = [...keyNames.keys()].filter((at) => series.some(({ keys }) => keys[at] === OTHER));
  const isUndrawn = (/** @type {Series} */ { keys }) => cut.length > 0 && cut.every((at) => keys[at] === OTHER);
  return { keyNames: cut.map((at) => keyNames[at]), series: new Set(series.filter(isUndrawn)) };
}

/**
 * Builds the nodes and links. A node is identified by its dimension and value, so one host can be both a source and a
 * destination. A band keeps the colour of its first node along its whole path.
 * @param {Plot} plot @param {string[]} colors
 */
function graphOf(plot, colors) {
  const undrawn = undrawnOf(plot).series;
  /** @type {Map<string, Node>} */
  const nodes = new Map();
  const links = new Map();
  plot.series.forEach((series, seriesAt) => {
    const value = undrawn.has(series) ? 0 : Number(series.total);
    const path = series.keys.map((key, dimension) => {
      const name = JSON.stringify([dimension, key]);
      const node = nodes.get(name) ?? { name, text: keyText(key), dimension, seriesAt, key, total: 0, drawn: 0 };
      nodes.set(name, { ...node, total: node.total + Number(series.total), drawn: node.drawn + value });
      return node;
    });
    path.slice(1).forEach((target, i) => {
      const id = path[0].name + path[i].name + target.name;
      const text = [...new Set([path[0], path[i], target])].map((node) => node.text).join(" → ");
      const total = (links.get(id)?.total ?? 0) + value;
      links.set(id, { source: path[i].name, target: target.name, text, total, value: total, color: colors[seriesAt] });
    });
  });
  const byRank = (/** @type {Node} */ a, /** @type {Node} */ b) =>
    Number(a.key === OTHER) - Number(b.key === OTHER) || b.total - a.total;
  return {
    nodes: [...nodes.values()].filter(({ drawn }) => drawn > 0).sort(byRank),
    links: [...links.values()].filter(({ value }) => value > 0),
  };
}

/** @param {Drawing} drawing @param {Look} look */
export function sankey({ plot, units }, { colors, text, width, height }) {
  const { nodes, links } = graphOf(plot, colors);
  const columns = plot.keyNames.map((_, at) => nodes.filter(({ dimension }) => dimension === at));
  const tallest = Math.max(...columns.map((column) => column.length));
  // Gaps that took more than the height would push the nodes off the chart.
  const nodeGap = Math.min(LABEL_HEIGHT, height / 2 / tallest);
  const pixelsPerUnit =
    (height - 2 * MARGIN - nodeGap * tallest) / columns[0].reduce((sum, { drawn }) => sum + drawn, 0);
  const styled = (/** @type {Node} */ node) => ({
    ...node,
    itemStyle: { color: node.key === OTHER ? OTHER_COLOR : node.dimension === 0 ? colors[node.seriesAt] : text },
    label: {
      show: node.drawn * pixelsPerUnit + nodeGap >= LABEL_HEIGHT - 1,
      position: node.dimension === columns.length - 1 ? "left" : "right",
    },
  });
  /** @typedef {{data: {text: string, total: number}}} Part */
  return {
    tooltip: {
      formatter: (/** @type {Part} */ { data }) =>
        tooltip(data.text, [{ label: plot.valueNames[0], value: withSiPrefix(data.total, units.total) }]),
    },
    series: [
      {
        type: "sankey",
        left: MARGIN,
        right: MARGIN,
        top: MARGIN,
        bottom: MARGIN,
        nodeGap,
        // The nodes stay in the order of their ranks.
        layoutIterations: 0,
        draggable: false,
        data: nodes.map(styled),
        // ECharts draws every band at least a pixel wide, so a thinner band is faded in proportion.
        links: links.map((link) => ({
          ...link,
          lineStyle: { color: link.color, opacity: 0.5 * Math.min(1, link.value * pixelsPerUnit) },
        })),
        label: {
          color: text,
          width: width / columns.length - 4 * MARGIN,
          overflow: "truncate",
          formatter: (/** @type {Part} */ { data }) => data.text,
        },
      },
    ],
  };
}
