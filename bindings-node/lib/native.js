// Loads the addon, and gives its errors one class.
"use strict";

/** Nothing could be judged or guarded. */
class ReplaceguardError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.name = "ReplaceguardError";
    this.code = code;
  }
}

/**
 * @typedef {object} NativeGuard
 * @property {(message: string) => void} send
 * @property {(message: string) => Promise<void>} sendAsync
 * @property {() => void} stop
 *
 * @typedef {object} Addon
 * @property {new (options: string) => NativeGuard} Guard
 * @property {(question: string, plan: string | Uint8Array, options: string) => string} ask
 * @property {(name: string, before: string, after: string, options: string) => string} diffProvider
 * @property {(args: string[]) => number} run
 */

/** @returns {Addon} */
function load() {
  const platformPackage = `replaceguard-${process.platform}-${process.arch}`;
  for (const candidate of ["../replaceguard.node", platformPackage]) {
    try {
      return require(candidate);
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "MODULE_NOT_FOUND") throw error;
    }
  }
  throw new ReplaceguardError(
    "engine",
    `replaceguard's native addon is missing. Reinstall it with optional dependencies (${platformPackage}), ` +
      "or from git with install scripts allowed and Rust installed.",
  );
}

/**
 * @param {unknown} error
 * @returns {ReplaceguardError}
 */
function translate(error) {
  const text = error instanceof Error ? error.message : String(error);
  const { code, message } = text.startsWith("{") ? JSON.parse(text) : { code: "misuse", message: text };
  return new ReplaceguardError(code, message);
}

/**
 * @template T
 * @param {() => T} call
 * @returns {T}
 */
function native(call) {
  try {
    return call();
  } catch (error) {
    throw translate(error);
  }
}

module.exports = { addon: load(), native, translate, ReplaceguardError };
