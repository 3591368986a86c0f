// Keeps SQL that has been typed and not yet run, so that it outlasts a reload of this tab.

/**
 * Returns the result of `use`, or undefined if the browser blocks storage. The page works without storage.
 * @template T @param {(storage: Storage) => T} use
 */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

/** @param {string | null} sql that was edited @param {string | undefined} draft */
export const saveDraft = (sql, draft) =>
  withStorage((storage) => storage.setItem("draft", JSON.stringify({ sql, draft })));

/** @param {string | null} sql @returns {string | undefined} */
export function draftOf(sql) {
  const saved = withStorage((storage) => JSON.parse(storage.getItem("draft") ?? "{}"));
  return saved?.sql === sql ? saved.draft : undefined;
}
