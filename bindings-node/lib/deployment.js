// Drives the native guard through one deployment. It decides nothing.
"use strict";

const { writeSync } = require("node:fs");
const { addon, native, translate } = require("./native.js");
const sdk = require("./sdk.js");

/** The language host takes this exit code to mean that the error has been shown already. */
const ALREADY_REPORTED = 32;
const GRPC_UNAVAILABLE = 14;
/** Shared by all copies of this package, since the engine takes only one guard. */
const SLOT = Symbol.for("replaceguard.deployment");

class Deployment {
  #guard;
  #inline;
  #targets = 0;

  /** @param {{ monitor: string, engine: string, inline: boolean }} options */
  constructor(options) {
    this.#inline = options.inline;
    this.#guard = native(() => new addon.Guard(JSON.stringify({ language: "typescript", ...options })));
    sdk.intercept(this);
    if (!options.inline) process.on("exit", (code) => this.#atExit(code));
  }

  /** @param {object} message */
  send(message) {
    native(() => this.#guard.send(JSON.stringify(message)));
  }

  /** @param {object} message */
  async sendAsync(message) {
    await this.#guard.sendAsync(JSON.stringify(message)).catch((error) => Promise.reject(translate(error)));
  }

  /**
   * @param {unknown} target
   * @returns {number}
   */
  sendTarget(target) {
    const id = this.#targets++;
    sdk
      .resolve(target)
      .catch(() => ({ value: null }))
      .then((resolved) => this.send({ call: "target", target_id: id, ...resolved }))
      // The guard remembers its own errors, and fails the run with them.
      .catch(() => {});
    return id;
  }

  /**
   * Runs the gate, and only then lets the engine go on to its deletes.
   * @param {() => Promise<unknown>} shutDown
   */
  async end(shutDown) {
    try {
      await this.sendAsync({ call: "program_ended" });
      await shutDown().finally(() => this.sendAsync({ call: "engine_finished" }));
    } catch (error) {
      if (this.#inline || !(error instanceof Error) || error.name !== "ReplaceguardError") throw error;
      this.#fail(error);
    } finally {
      if (this.#inline) this.#guard.stop();
    }
  }

  /**
   * The error to give the SDK for a failed request. After a block, one that it takes for the end of the run and does not print.
   * @param {Error} error
   * @returns {Error}
   */
  explain(error) {
    try {
      // An inline program that swallowed the error would count as a success, and the engine would go on to delete.
      if (!this.#inline) this.send({ call: "registration_failed" });
      return error;
    } catch {
      process.exitCode = ALREADY_REPORTED;
      return Object.assign(new Error(error.message), { code: GRPC_UNAVAILABLE });
    }
  }

  /** @param {number} code */
  #atExit(code) {
    try {
      if (code === 0 && !process.exitCode) this.send({ call: "exited_early" });
    } catch (error) {
      this.#fail(/** @type {Error} */ (error));
    }
    this.#guard.stop();
  }

  /** @param {Error & { code?: string }} error */
  #fail(error) {
    if (error.code !== "blocked") writeSync(2, `error: ${error.message}\n`);
    process.exitCode = ALREADY_REPORTED;
  }
}

/**
 * The guard of the running program, started on first use. Undefined under mocks.
 * @returns {Deployment | undefined}
 */
function current() {
  const running = sdk.deployment();
  if (!running) return undefined;
  try {
    running.key[SLOT] ??= new Deployment(running.start());
  } catch (error) {
    running.key[SLOT] = /** @type {Error} */ (error);
  }
  const found = running.key[SLOT];
  if (found instanceof Error) throw found;
  return found;
}

module.exports = { Deployment, current };
