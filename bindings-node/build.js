// Builds the addon with cargo alone, so that an install from git needs no other tool.
"use strict";

const { execFileSync } = require("node:child_process");
const { copyFileSync, rmSync } = require("node:fs");
const path = require("node:path");

const args = [
  "build",
  "--release",
  "--locked",
  "--package=replaceguard-node",
  "--message-format=json-render-diagnostics",
];
const output = execFileSync("cargo", args, {
  cwd: __dirname,
  encoding: "utf8",
  maxBuffer: 1 << 28,
  stdio: ["ignore", "pipe", "inherit"],
});
/** @type {string[]} */
const files = output.split("\n").flatMap((line) => (line.startsWith("{") ? (JSON.parse(line).filenames ?? []) : []));
const library = files.find((file) => /replaceguard_node\.(so|dylib|dll)$/.test(file));
if (!library) throw new Error("cargo built no addon.");
const addon = path.join(__dirname, "replaceguard.node");
// Overwriting a library in place would crash any process that has it loaded.
rmSync(addon, { force: true });
copyFileSync(library, addon);
