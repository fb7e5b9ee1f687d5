// The platforms that have a prebuilt binary, by the name that the addon's loader gives each.
export const PLATFORMS = {
  "linux-x64-gnu": { target: "x86_64-unknown-linux-gnu", library: "libcolonnade.so" },
  "linux-arm64-gnu": { target: "aarch64-unknown-linux-gnu", library: "libcolonnade.so" },
  "linux-x64-musl": { target: "x86_64-unknown-linux-musl", library: "libcolonnade.so" },
  "linux-arm64-musl": { target: "aarch64-unknown-linux-musl", library: "libcolonnade.so" },
  "darwin-x64": { target: "x86_64-apple-darwin", library: "libcolonnade.dylib" },
  "darwin-arm64": { target: "aarch64-apple-darwin", library: "libcolonnade.dylib" },
  "win32-x64-msvc": { target: "x86_64-pc-windows-msvc", library: "colonnade.dll" },
};

/** What Node 20 itself needs. */
export const OLDEST_GLIBC = "2.28";

export const binaryOf = (platform) => `colonnade.${platform}.node`;
