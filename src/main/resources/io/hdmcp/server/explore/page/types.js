// The shapes that the modules share. Times are Unix seconds.

/** @typedef {{name: string, type: string, nullable?: boolean, description?: string}} Column */
/** @typedef {{name: string, time_column?: string | null, columns?: Column[], records?: number, start_time?: number, end_time?: number, error?: string}} Dataset */
/** @typedef {{name: string, state: string, error?: string, datasets?: Dataset[]}} Proxy */
/** @typedef {{type: string, description?: string}} Property */
/** @typedef {{name: string, description: string, inputSchema: {properties: Record<string, Property>, required?: string[]}}} Tool */

/** @typedef {{start: number | null, end: number}} Span With no start, it is a full scan. */
/** @typedef {{last: number} | {start: number, end: number} | {all: true, end?: number}} Range */
/** @typedef {{column: string, op: string, value: string | null}} Filter With no value yet, it is not applied. */
/** @typedef {{column: string, prefix?: number}} Dimension */
/** @typedef {{kind: string, column: string}} Measure */

/**
 * @typedef {object} State All of it is in the URL.
 * @property {string} proxy
 * @property {string} dataset
 * @property {Range} range
 * @property {Filter[]} filters
 * @property {Dimension[]} dimensions
 * @property {Measure} measure
 * @property {number} top
 * @property {string} view
 * @property {string | null} sql The person's own, in place of the builder's.
 * @property {string} windowBy For own SQL, as the argument window_by.
 * @property {{name: string, values: Record<string, string>} | null} named
 * @property {number} refresh Seconds between runs, or 0.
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
