// Ace comes as a plain script.
declare const ace: typeof import("ace-builds");
