// Builds one platform's binary into its folder under npm/. Further arguments go to cargo.
// On Linux it links with `cargo-zigbuild`, which can aim at an older glibc, at musl and at macOS.
import { copyFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { root, run } from "../run.js";
import { binaryOf, OLDEST_GLIBC, PLATFORMS } from "./platforms.js";

const [platform, ...rest] = process.argv.slice(2);
if (!Object.hasOwn(PLATFORMS, platform)) {
  console.error(`Name one of ${Object.keys(PLATFORMS).join(", ")}.`);
  process.exit(1);
}
const { target, library } = PLATFORMS[platform];
const env = { ...process.env, CARGO_PROFILE_RELEASE_STRIP: "symbols" };
// musl links statically by default, which a library cannot; Windows does not, and then needs a DLL.
if (platform.endsWith("musl")) env.RUSTFLAGS = "-C target-feature=-crt-static";
if (platform.endsWith("msvc")) env.RUSTFLAGS = "-C target-feature=+crt-static";

const command = process.platform === "linux" ? "zigbuild" : "build";
const aim = platform.endsWith("gnu") ? `${target}.${OLDEST_GLIBC}` : target;
run("cargo", [command, "--release", "--locked", "--target", aim, ...rest], { env });
const built = join(resolve(root, env.CARGO_TARGET_DIR ?? "target"), target, "release", library);
copyFileSync(built, join(root, "npm", platform, binaryOf(platform)));
