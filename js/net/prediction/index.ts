export { Prediction } from "./prediction.js";
export type { Correction, PredictedView, PredictionOptions, PredictionStats } from "./types.js";
