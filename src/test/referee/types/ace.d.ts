// Ace is loaded as a plain script, so it is a global and not a module.
declare const ace: typeof import("ace-builds");
