import process from "node:process";

/** The process's resident bytes, once garbage is collected and its pages have been returned. */
export async function residentBytes() {
  for (let i = 0; i < 3; i++) {
    globalThis.gc();
    // Finalizers wait for the event loop, and V8 unmaps pages on another thread.
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  return process.memoryUsage().rss;
}
