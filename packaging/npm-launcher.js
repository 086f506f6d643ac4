#!/usr/bin/env node
// Runs the binary that npm installed for this system, as if it had been started directly.
"use strict";

const { spawn } = require("node:child_process");
const { isatty } = require("node:tty");

const isWindows = process.platform === "win32";

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

/** @returns {string} */
function findBinary() {
  const name = `@toolcrib/${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/bin/toolcrib${isWindows ? ".exe" : ""}`);
  } catch {
    return fail(
      `the package ${name} is not installed; install toolcrib again with its optional dependencies. ` +
        "There are binaries for macOS, Windows and Linux with glibc, on x64 and arm64.",
    );
  }
}

/**
 * @param {string} binary
 * @param {string[]} args
 */
function runAsChild(binary, args) {
  const child = spawn(binary, args, { stdio: "inherit" });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    // A terminal signals the child too, and a second signal would cut its drain short.
    const childHasIt = isWindows || (signal === "SIGINT" && isatty(0));
    process.on(signal, () => childHasIt || child.kill(signal));
  }
  child.on("error", (error) => fail(`cannot start ${binary}: ${error.message}`));
  child.on("exit", (code, signal) => {
    process.exitCode = code ?? 1;
    if (signal) {
      process.removeAllListeners(signal);
      process.kill(process.pid, signal);
    }
  });
}

const binary = findBinary();
const args = process.argv.slice(2);
// Since Node 22.15 the binary can take this process's place.
if (process.execve && !isWindows) {
  process.execve(binary, [binary, ...args], process.env);
} else {
  runAsChild(binary, args);
}
