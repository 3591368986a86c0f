// The SQL editor, with syntax highlighting. It is read-only until the user chooses Edit SQL.
import { quoted } from "../columns.js";
/** @import {Dataset} from "../types.js" */

// Ace's styles are loaded from style sheets, because the Content-Security-Policy blocks styles that a script adds.
ace.config.set("useStrictCSP", true);

export class Editor {
  element = Object.assign(document.createElement("div"), { className: "editor" });
  #ace = ace.edit(this.element, {
    mode: "ace/mode/sql",
    showGutter: false,
    showPrintMargin: false,
    displayIndentGuides: false,
    highlightActiveLine: false,
    wrap: true,
    tabSize: 2,
    fontSize: 12,
  });
  /** @type {Dataset[]} */ #datasets = [];
  #isShowing = false;
  /** @type {{id: number, place: string} | undefined} */ #marker;

  /** @param {() => void} onRun @param {(text: string) => void} onType */
  constructor(onRun, onType) {
    const editor = this.#ace;
    const names = { getCompletions: (/** @type {any[]} */ ...given) => given[4](null, this.#completions()) };
    editor.setOptions({
      enableBasicAutocompletion: [names, ace.require("ace/ext/language_tools").keyWordCompleter],
      enableLiveAutocompletion: false,
    });
    editor.commands.addCommand({ name: "run", bindKey: { win: "Ctrl-Enter", mac: "Command-Enter" }, exec: onRun });
    editor.on("change", () => this.#isShowing || queueMicrotask(() => onType(editor.getValue())));
    // Tab must move the focus to the next control, and not indent.
    editor.commands.removeCommand("indent");
    editor.commands.removeCommand("outdent");
    this.element.querySelector("textarea")?.setAttribute("aria-label", "SQL");
    editor.renderer.setScrollMargin(6, 6, 0, 0);
    new ResizeObserver(() => editor.resize()).observe(this.element);
  }

  #completions() {
    const entry = (/** @type {string} */ name, /** @type {string} */ meta) => ({
      caption: name,
      value: /^[a-z_]\w*$/i.test(name) ? name : quoted(name),
      meta,
      score: 1000,
    });
    return this.#datasets.flatMap(({ name, columns }) => [
      entry(name, "dataset"),
      ...(columns ?? []).map((column) => entry(column.name, column.type)),
    ]);
  }

  /** @param {string} sql @param {boolean} editable @param {Dataset[]} datasets */
  show(sql, editable, datasets) {
    this.#datasets = datasets;
    this.#ace.setReadOnly(!editable);
    this.element.classList.toggle("read-only", !editable);
    this.#isShowing = true;
    if (sql !== this.#ace.getValue()) this.#ace.setValue(sql, -1);
    this.#isShowing = false;
  }

  /**
   * Marks the word at the position of an error, and removes any earlier mark.
   * @param {{row: number, column: number} | undefined} place
   */
  markError(place) {
    const { session } = this.#ace;
    if (JSON.stringify(place) === this.#marker?.place) return;
    if (this.#marker) session.removeMarker(this.#marker.id);
    this.#marker = undefined;
    if (!place) return;
    const { row, column } = place;
    const [word] = /^("[^"]*"|'[^']*'|\w+|.?)/.exec(session.getLine(row).slice(column)) ?? [""];
    const range = new ace.Range(row, column, row, column + Math.max(1, word.length));
    this.#marker = { id: session.addMarker(range, "error-place", "text"), place: JSON.stringify(place) };
    this.#ace.scrollToLine(row, true, false, () => {});
  }

  focus() {
    this.#ace.focus();
  }
}
