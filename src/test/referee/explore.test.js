// Data Explore in a real Chromium, with its numbers held against the API's. The parts share one service, which is slow to start.
import "./explore/questions.js";
import "./explore/charts.js";
import "./explore/time.js";
import "./explore/controls.js";
