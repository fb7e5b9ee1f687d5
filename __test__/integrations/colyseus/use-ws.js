// Colyseus's clients take the runtime's own WebSocket if there is one, which a test cannot pause or cut.
const own = Object.getOwnPropertyDescriptor(globalThis, "WebSocket");
Reflect.deleteProperty(globalThis, "WebSocket");
await import("colyseus.js");
// The server of 0.18 needs it.
if (own !== undefined) Object.defineProperty(globalThis, "WebSocket", own);
