// Tests Data Explore in a real Chromium, and compares its numbers with the API's. The files imported here share one
// service, because it is slow to start.
import "./explore/questions.js";
import "./explore/charts.js";
import "./explore/time.js";
import "./explore/controls.js";
