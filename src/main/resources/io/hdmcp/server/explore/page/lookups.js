// The columns that the builder derives from addresses and ports.
import { kindOf, quoted } from "./columns.js";
/** @import {Column} from "./types.js" */

const OF_AN_ADDRESS = [
  { sqlFunction: "ip_country", label: "country", type: "VARCHAR" },
  { sqlFunction: "ip_asn", label: "AS", type: "BIGINT" },
  { sqlFunction: "ip_org", label: "AS name", type: "VARCHAR" },
  { sqlFunction: "ip_label", label: "network", type: "VARCHAR" },
];

const DESTINATION_PORT = /^(l4_)?(d|dst|dest|destination)_?port$|^(id_resp_p|port_dst|dp|dpt)$/i;
const SOURCE_PORT = /^(l4_)?(s|src|source)_?port$|^(id_orig_p|port_src|sp|spt)$/i;
const PROTOCOL = /^(ip_)?proto(col)?$|^pr$/i;

/**
 * Returns the "service by port" lookup column, if there are protocol and port columns. The lookup falls back to the
 * source port, because that is the service's port in a reply.
 * @param {Column[]} columns @returns {Column[]}
 */
function serviceOf(columns) {
  const protocol = columns.find(({ name }) => PROTOCOL.test(name));
  const ports = [DESTINATION_PORT, SOURCE_PORT].flatMap(
    (pattern) => columns.find((column) => pattern.test(column.name) && kindOf(column) === "number") ?? [],
  );
  if (!protocol || ports.length === 0) return [];
  const argumentOf = (/** @type {Column} */ { name, type }) =>
    quoted(name) + (["BIGINT", "VARCHAR"].includes(type) ? "" : "::BIGINT");
  const names = ports.map((port) => `service_name(${argumentOf(port)}, ${argumentOf(protocol)})`);
  return [{ name: "service by port", type: "VARCHAR", nullable: true, sql: `coalesce(${names.join(", ")})` }];
}

/**
 * @param {Column[]} columns
 * @param {string[]} functions the lookup functions that the service has data for
 * @returns {Column[]}
 */
export function lookupsOf(columns, functions) {
  const usable = OF_AN_ADDRESS.filter(({ sqlFunction }) => functions.includes(sqlFunction));
  const ofAddresses = columns
    .filter((column) => kindOf(column) === "address")
    .flatMap(({ name }) =>
      usable.map(({ sqlFunction, label, type }) => ({
        name: `${name} ${label}`,
        type,
        nullable: true,
        sql: `${sqlFunction}(${quoted(name)})`,
      })),
    );
  return [...ofAddresses, ...serviceOf(columns)];
}
