// The build serves uPlot.esm.js from the npm package; this gives it the package's types.
import uPlot from "uplot";
export default uPlot;
