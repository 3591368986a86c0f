/**
 * Recognises the logs of particular products, such as Zeek, nfdump and AWS VPC flow logs. Each product has one
 * {@link io.hdmcp.connector.files.known.KnownFormat}, and {@link io.hdmcp.connector.files.known.Formats} lists them
 * all.
 *
 * <p>A file is read in two steps. First its content decides its <em>syntax</em>, such as CSV, JSON lines, key=value or
 * Parquet, which splits it into records and named columns. Then the column names decide its <em>format</em>, which adds
 * the time column, the column types, the descriptions that describe_hd shows, and a flow view. A file of no known
 * format is still served, with its types and time column inferred.
 *
 * <p>To add a log format:
 *
 * <ol>
 *   <li>Run {@code scripts/hd-mcp query --data sample=FILE "DESCRIBE sample"} to see the column names that a sample's
 *       syntax produces. With {@code serve} in place of {@code query}, the start-up log also names the format and the
 *       time column.
 *   <li>Write a subclass of {@code KnownFormat} in this package. Only the constructor and {@code matches} are required.
 *       {@code FortiGate} is a small example.
 *   <li>Add an instance to {@code Formats.KNOWN}, before {@code KnownFormat.NONE}.
 *   <li>If the records are flows, override {@code lifetime} and {@code flows}. See
 *       {@link io.hdmcp.connector.flows.FlowMapping}, and {@code AwsFlowLogs} for an example.
 *   <li>If no existing syntax can parse the file, add one. For records that are lines, implement
 *       {@link io.hdmcp.connector.files.format.TextFormat} and detect it in {@code Formats.textFormatFor}, like
 *       {@code Cef.Lines}. For any other file, implement {@link io.hdmcp.connector.files.format.Converter} and detect
 *       it in {@code Formats.converterFor}, like {@code AzureFlowLogs.Tuples}.
 *   <li>Test a sample in {@code connector.files.format.FormatsTest}, and any flow view in
 *       {@code connector.flows.FlowViewsTest}. List the format in docs/reference/log-formats.md.
 * </ol>
 */
package io.hdmcp.connector.files.known;
