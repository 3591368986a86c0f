// The shapes that the modules share. Times are Unix seconds.

/**
 * A column of a dataset or a result. Only a lookup column, which the page derives from other columns, has `sql`.
 * @typedef {{name: string, type: string, nullable?: boolean, description?: string, sql?: string}} Column
 */

/**
 * @typedef {object} Dataset A dataset or a flow view, as describe_hd returns it.
 * @property {string} name
 * @property {string} [dataset] For a flow view, the dataset that it reads.
 * @property {string | null} [time_column]
 * @property {string} [end_expression] SQL for the time at which a record ended.
 * @property {Column[]} [columns]
 * @property {Column[]} [lookups] Derived columns that the query builder offers, such as an address's country.
 * @property {number} [records]
 * @property {number} [start_time]
 * @property {number} [end_time]
 * @property {string} [error]
 */

/** @typedef {{name: string, type: string, error?: string, datasets?: Dataset[], views?: Dataset[], networks?: string[]}} Proxy */
/** @typedef {{type: string, description?: string}} Property */
/** @typedef {{name: string, description: string, inputSchema: {properties: Record<string, Property>, required?: string[]}}} Tool */

/** @typedef {{start: number | null, end: number}} Span A null start means a full scan. */
/** @typedef {{start: number, end: number}} Extent */
/** @typedef {{last: number} | Extent | {all: true, end?: number}} Range */
/** @typedef {{column: string, op: string, value: string | null}} Filter Not applied while it lacks a needed value. */
/** @typedef {{column: string, prefix?: number}} Dimension */
/** @typedef {{dimensions: Dimension[], keys: (string | null)[][]}} Exclusion Omits the series with these keys. */
/** @typedef {{kind: string, column: string}} Measure */
/** @typedef {{at: number, descending: boolean}} Order A sort order. `at` is the position of the column. */
/** @typedef {{name: string, values: Record<string, string>}} NamedQuery */

/**
 * @typedef {object} State The page's state, all of which is stored in the URL.
 * @property {string} proxy
 * @property {string} dataset
 * @property {Range} range
 * @property {Filter[]} filters
 * @property {Exclusion[]} exclusions One for each click on Other.
 * @property {Dimension[]} dimensions
 * @property {Measure} measure
 * @property {boolean} spread Whether a rate spreads each record over its duration.
 * @property {number} step The seconds in a bucket, or 0 to choose them from the range.
 * @property {number} top
 * @property {string} view
 * @property {Order | null} order The sort order of the rows.
 * @property {string | null} sql The user's custom SQL, or null to use the query builder.
 * @property {string} windowBy The window_by argument for custom SQL.
 * @property {NamedQuery | null} named
 * @property {string} plotted The one column of custom SQL or a named query to chart, or empty for all its measures.
 * @property {number} refresh Seconds between automatic refreshes, or 0 for none.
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
 * @property {string} [url] For an export, the URL of the file.
 */

/** @typedef {{phase: string, records: number, estimated_records: number | null}} Progress */
/** @typedef {{batches: number, records: number, bytes: number}} Scan */
/** @typedef {{onProgress(progress: Progress): void, onFullScan(scan: Scan): Promise<boolean>, signal: AbortSignal}} QueryListener */

export {};
