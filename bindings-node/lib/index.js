// The public functions. Their documentation is in api.d.ts.
"use strict";

const { fileURLToPath } = require("node:url");
const { current } = require("./deployment.js");
const { addon, native, ReplaceguardError } = require("./native.js");
const sdk = require("./sdk.js");

/** @typedef {import("./api.js").Plan} Plan */

const STATEFUL = Symbol.for("replaceguard.STATEFUL");

/**
 * Splits off the options, which may be the only argument. An explicit `undefined` target stays, and is an error.
 * @param {unknown[]} args
 * @param {string[]} keys
 * @returns {[unknown[], Record<string, unknown>]}
 */
function splitOptions(args, keys) {
  const last = args.at(-1);
  const hasOptions = last !== null && typeof last === "object" && Object.getPrototypeOf(last) === Object.prototype;
  const options = /** @type {Record<string, unknown>} */ (hasOptions ? last : {});
  const targets = hasOptions || (args.length === 2 && last === undefined) ? args.slice(0, -1) : args;
  const unknown = Object.keys(options).find((key) => !keys.includes(key));
  if (unknown)
    throw new ReplaceguardError("misuse", `unknown option "${unknown}". The options are: ${keys.join(", ")}.`);
  if (targets.length > 1) throw new ReplaceguardError("misuse", "one call takes one resource or pattern.");
  return [targets, options];
}

/**
 * @param {unknown[]} args
 * @returns {unknown}
 */
function assertNoReplace(...args) {
  const [targets, { exclude = [], guardDeletes }] = splitOptions(args, ["exclude", "guardDeletes"]);
  const [target] = targets;
  const message = { call: "assert_no_replace", exclude: [exclude].flat(), guard_deletes: guardDeletes };
  if (targets.length > 0 && target !== STATEFUL && typeof target !== "string") {
    const resource = sdk.describe(target, "assertNoReplace", false);
    current()?.send({ ...message, resource });
    return target;
  }
  current()?.send({
    ...message,
    stateful: target === STATEFUL,
    pattern: typeof target === "string" ? target : undefined,
  });
  return undefined;
}

/**
 * @param {unknown[]} args
 * @returns {unknown}
 */
function safeProvider(...args) {
  const [providers, { target }] = splitOptions(args, ["target"]);
  const resource = providers.length > 0 ? sdk.describe(providers[0], "safeProvider", true) : undefined;
  const guard = current();
  guard?.send({
    call: "safe_provider",
    resource,
    target_id: target === undefined ? undefined : guard.sendTarget(target),
  });
  return providers[0];
}

/**
 * @param {string} question
 * @param {Plan} plan
 * @param {object} options
 */
function ask(question, plan, options) {
  const answer = native(() => {
    const given = plan instanceof URL ? fileURLToPath(plan) : plan;
    const input =
      typeof given === "string" || given instanceof Uint8Array ? given : Buffer.from(JSON.stringify(given) ?? "");
    return addon.ask(question, input, JSON.stringify(options));
  });
  return JSON.parse(answer);
}

/** @type {typeof import("./api.js").check} */
const check = (plan, options = {}) => ask("check", plan, options);

/** @type {typeof import("./api.js").safeOrder} */
const safeOrder = (plan, options = {}) => ask("safe_order", plan, options);

/** @type {typeof import("./api.js").diffProvider} */
const diffProvider = (name, before, after, options = {}) => {
  const text = (/** @type {object | string} */ side) => (typeof side === "string" ? side : JSON.stringify(side));
  return JSON.parse(native(() => addon.diffProvider(name, text(before), text(after), JSON.stringify(options))));
};

module.exports = { assertNoReplace, check, diffProvider, ReplaceguardError, STATEFUL, safeOrder, safeProvider };

// The state has to be read before the program's first invoke, which can come long before its first call.
if (sdk.isProgramRunning()) current();
