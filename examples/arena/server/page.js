// The client, bundled in memory when the server starts.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const inClient = (name) => fileURLToPath(new URL(`../client/${name}`, import.meta.url));

/** Gives the handler of HTTP requests. */
export async function buildPage() {
  const { outputFiles } = await build({
    entryPoints: [inClient("main.jsx")],
    bundle: true,
    minify: true,
    format: "esm",
    jsx: "automatic",
    write: false,
  });
  const files = new Map([
    ["/", ["text/html", readFileSync(inClient("index.html"))]],
    ["/style.css", ["text/css", readFileSync(inClient("style.css"))]],
    ["/main.js", ["text/javascript", outputFiles[0].contents]],
  ]);
  return (request, response) => {
    const file = files.get(request.url.split("?")[0]);
    const [type, body] = file ?? ["text/plain", "Not found"];
    response.writeHead(file ? 200 : 404, {
      "content-type": `${type}; charset=utf-8`,
      "content-security-policy":
        "default-src 'self'; script-src 'self' 'unsafe-eval'; img-src data:",
      "cache-control": "no-cache",
    });
    response.end(body);
  };
}
