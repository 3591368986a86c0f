// The service writes its errors and notes for an assistant. This module rewrites them for a user of the page, by naming
// the page's controls instead of tools and arguments.

/** @type {[RegExp, string][]} */
export const REPLACEMENTS = [
  [/Correct the SQL; describe_hd lists the columns/, "Correct the SQL. The side panel lists the columns"],
  [/describe_hd [\w. ]*lists? the datasets and their columns/, "The Dataset menu lists the datasets"],
  [/Call describe_hd[^.]*/, "Choose Refresh, and then a dataset"],
  [/Pass one of these as dataset/, "Choose one of these in the Dataset menu"],
  [/Send (one|a single) SELECT/, "Write one SELECT"],
  [/call explain_hd_query/, "choose Explain"],
  [/explain_hd_query shows/, "Explain shows"],
  [/Call execute_hd_query with a window/, "Choose a time range"],
  [/Fetch again (with execute_hd_query[^.]*|for current records)/, "Choose Refresh"],
  [/, or use submit_hd_query[^.]*/, ""],
  [/, after cancelling any queries of yours that hd_query_log shows running/, " shortly"],
  [/Pass max_rows, or select less/, "Select less"],
  [/Pass (last_seconds or start_time|an earlier start)|Give a window/, "Choose another time range"],
  [/The window is (empty or reversed|in the future): .*/, "The time range lies in the future. Choose another."],
  [/Use a shorter window/, "Choose a shorter time range"],
  [/answer window_by: active/, "include open flows"],
  [/window_by: active reads/, "Including open flows reads"],
  [/Pass window_by: start, with an earlier start_time/, "Set Open flows to “leave out”, and choose an earlier Start"],
  [/; window_by: active includes them/, ""],
];

/** @param {string} text */
export const rewordForPage = (text) =>
  REPLACEMENTS.reduce((worded, [pattern, replacement]) => worded.replace(pattern, replacement), text);

/** Returns the zero-based row and column in the SQL that an error message points to, if any. @param {string} message */
export function placeIn(message) {
  const [, line, column] = / See line (\d+), column (\d+), at /.exec(message) ?? [];
  return line ? { row: Number(line) - 1, column: Number(column) - 1 } : undefined;
}
