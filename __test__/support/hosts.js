// The suite runs on both hosts. What needs threads, or a table's own buffer, is for the addon alone.
import { host } from "colonnade";

export const isNative = host === "native";

/** Those of the counts, or of the cases that start with one, that this host can run. */
export const onThreads = (cases) => cases.filter((it) => isNative || [it].flat()[0] === 1);

/** For a test that only wants as many as it can have. */
export const upTo = (threads) => (isNative ? threads : 1);
