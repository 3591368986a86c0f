// The shapes that the modules share. Times are Unix seconds.

/** @typedef {{name: string, type: string, nullable?: boolean, description?: string, sql?: string}} Column A lookup has `sql`. */

/**
 * @typedef {object} Dataset A dataset or a flow view, as describe_hd gives it.
 * @property {string} name
 * @property {string} [dataset] The one that a flow view reads.
 * @property {string | null} [time_column]
 * @property {string} [end_expression] SQL for the time at which a record ended.
 * @property {Column[]} [columns]
 * @property {Column[]} [lookups] What the builder offers beside the columns, such as the country of an address.
 * @property {number} [records]
 * @property {number} [start_time]
 * @property {number} [end_time]
 * @property {string} [error]
 */

/** @typedef {{name: string, type: string, error?: string, datasets?: Dataset[], views?: Dataset[], networks?: string[]}} Proxy */
/** @typedef {{type: string, description?: string}} Property */
/** @typedef {{name: string, description: string, inputSchema: {properties: Record<string, Property>, required?: string[]}}} Tool */

/** @typedef {{start: number | null, end: number}} Span With no start, it is a full scan. */
/** @typedef {{start: number, end: number}} Extent */
/** @typedef {{last: number} | Extent | {all: true, end?: number}} Range */
/** @typedef {{column: string, op: string, value: string | null}} Filter With no value yet, it is not applied. */
/** @typedef {{column: string, prefix?: number}} Dimension */
/** @typedef {{dimensions: Dimension[], keys: (string | null)[][]}} Exclusion Leaves out the series that have these keys. */
/** @typedef {{kind: string, column: string}} Measure */
/** @typedef {{at: number, descending: boolean}} Order By the position of a column. */
/** @typedef {{name: string, values: Record<string, string>}} NamedQuery */

/**
 * @typedef {object} State All of it is in the URL.
 * @property {string} proxy
 * @property {string} dataset
 * @property {Range} range
 * @property {Filter[]} filters
 * @property {Exclusion[]} exclusions One for each click on Other.
 * @property {Dimension[]} dimensions
 * @property {Measure} measure
 * @property {boolean} spread Whether a rate spreads each record over its duration.
 * @property {number} step The seconds in a bucket, or 0 to suit the range.
 * @property {number} top
 * @property {string} view
 * @property {Order | null} order Of the rows.
 * @property {string | null} sql The person's own, in place of the builder's.
 * @property {string} windowBy For own SQL, as the argument window_by.
 * @property {NamedQuery | null} named
 * @property {string} plotted The one column of own SQL or a named query to chart, or empty for all its measures.
 * @property {number} refresh Seconds between runs, or 0.
 * @property {string} zone The time zone in which times are shown and typed.
 * @property {string} theme
 */

/**
 * @typedef {object} Result
 * @property {Column[]} columns
 * @property {unknown[][]} rows
 * @property {number} total_rows
 * @property {boolean} truncated
 * @property {string} fetch_id
 * @property {number | null} start_time
 * @property {number} end_time
 * @property {{dataset: string, records: number, filter: string | null, grouping?: string}[]} fetched
 * @property {number} elapsed_ms
 * @property {string[]} notes
 * @property {string} [explore_url]
 * @property {string} [url] Of an export.
 */

/** @typedef {{phase: string, records: number, estimated_records: number | null}} Progress */
/** @typedef {{batches: number, records: number, bytes: number}} Scan */
/** @typedef {{onProgress(progress: Progress): void, onFullScan(scan: Scan): Promise<boolean>, signal: AbortSignal}} QueryListener */

export {};
