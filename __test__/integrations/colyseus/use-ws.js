// colyseus.js takes the runtime's own WebSocket if there is one, which a test cannot pause or cut.
Reflect.deleteProperty(globalThis, "WebSocket");
