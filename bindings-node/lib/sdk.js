// Everything that touches private parts of the Pulumi SDK. If one is missing, the program fails.
"use strict";

const path = require("node:path");
const { ReplaceguardError } = require("./native.js");

/**
 * @typedef {any} Private A part of the SDK that has no published type.
 * @typedef {{ settings: Private, state: Private, output: Private }} Sdk
 * @typedef {(error: Error | null, response?: unknown) => void} Done
 * @typedef {import("./deployment.js").Deployment} Deployment
 */

const SETTINGS_FILE = path.join("@pulumi", "pulumi", "runtime", "settings.js");

/**
 * Every copy of the SDK that the program has loaded. Each has its own client, and only one tells the engine of the end.
 * @returns {Sdk[]}
 */
function loadedSdks() {
  return Object.keys(require.cache)
    .filter((file) => file.endsWith(SETTINGS_FILE))
    .map((file) => ({
      settings: require(file),
      state: require(path.join(file, "..", "state.js")),
      get output() {
        return require(path.join(file, "..", "..", "output.js"));
      },
    }));
}

/** @type {Sdk | undefined} */
let firstSdk;

/**
 * The program's own copy of the SDK. A bundler leaves none in the cache, but resolves these names to it.
 * @returns {Sdk}
 */
function programSdk() {
  firstSdk ??= loadedSdks()[0] ?? {
    settings: require("@pulumi/pulumi/runtime/settings"),
    state: require("@pulumi/pulumi/runtime/state"),
    output: require("@pulumi/pulumi/output"),
  };
  return firstSdk;
}

/** @returns {boolean} */
function isProgramRunning() {
  return loadedSdks().some((sdk) => sdk.state.getStackResource?.() !== undefined);
}

/**
 * The running deployment: `key` is an object that lives as long as it does. Undefined under mocks.
 * @returns {{ key: Record<symbol, Deployment | Error | undefined>, start: () => { monitor: string, engine: string, inline: boolean } } | undefined}
 */
function deployment() {
  const { settings, state } = programSdk();
  const store = state.getStore();
  const { monitorAddr, engineAddr } = store.settings.options;
  if (monitorAddr === "mock") return undefined;
  if (!monitorAddr || state.getStackResource() === undefined) {
    throw new ReplaceguardError(
      "misuse",
      "replaceguard was called outside a running Pulumi program, so it would guard nothing. Make the call in the " +
        "program itself: not around an inline program, and not in a component provider. In a unit test, await " +
        "pulumi.runtime.setMocks() first.",
    );
  }
  const start = () => {
    if (!engineAddr || !settings.signalAndWaitForShutdown || !state.getLocalStore) throw unsupported();
    return { monitor: monitorAddr, engine: engineAddr, inline: state.getLocalStore() !== undefined };
  };
  return { key: store, start };
}

/** @returns {Error} */
function unsupported() {
  return new ReplaceguardError("engine", "replaceguard does not work with this Pulumi SDK. Upgrade both packages.");
}

/**
 * Tells the guard of what reaches none of its callbacks.
 * @param {Deployment} guard
 */
function intercept(guard) {
  const clients = new Set([programSdk(), ...loadedSdks()].map((sdk) => sdk.settings.getMonitor()));
  for (const client of clients) {
    /** @type {(method: string, around: (request: Private, forward: () => Promise<unknown>) => Promise<unknown>) => void} */
    const wrap = (method, around) => {
      const original = client?.[method]?.bind(client);
      if (!original) throw unsupported();
      client[method] = (/** @type {Private} */ request, /** @type {Done} */ done) => {
        const forward = () =>
          new Promise((resolve, reject) => {
            original(request, /** @type {Done} */ (error, response) => (error ? reject(error) : resolve(response)));
          });
        around(request, forward).then((response) => done(null, response), done);
      };
    };
    wrap("signalAndWaitForShutdown", (_, forward) => guard.end(forward));
    wrap("registerResource", async (request, forward) => {
      if (request.getDeletebeforereplacedefined() && !request.getDeletebeforereplace()) {
        guard.send({
          call: "creates_first",
          type: request.getType(),
          name: request.getName(),
          parent: request.getParent(),
        });
      }
      return forward().catch((error) => Promise.reject(guard.explain(error)));
    });
    wrap("readResource", async (request, forward) => {
      const { type, name, parent, provider, id } = request.toObject();
      // A block while the SDK is still starting its server for a transform would leave it retrying forever.
      await programSdk().settings.awaitStackRegistrations();
      await guard
        .sendAsync({ call: "reading", type, name, parent, provider, id })
        .catch((error) => Promise.reject(guard.explain(error)));
      return forward();
    });
    wrap("registerStackTransform", async (_, forward) => {
      const response = await forward();
      await guard.sendAsync({ call: "transform_added" });
      return response;
    });
  }
}

/**
 * @param {Private} argument
 * @param {string} call
 * @param {boolean} provider
 * @returns {{ types: string[], name: string }}
 */
function describe(argument, call, provider) {
  const isOutput = argument?.__pulumiOutput === true;
  const isResource = !isOutput && argument?.__pulumiResource === true;
  const holdsProviders =
    isResource && (!argument.__pulumiCustomResource || argument.__pulumiType.startsWith("pulumi:providers:"));
  if (provider ? !holdsProviders : !isResource) {
    const wanted = provider ? "a provider or a component" : "a resource, a component, a type pattern or STATEFUL";
    const given = isOutput ? "an Output. Make the call inside its apply" : (argument?.constructor?.name ?? argument);
    throw new ReplaceguardError("misuse", `${call}() takes ${wanted}, not ${given}.`);
  }
  const types = [];
  for (let resource = argument; resource; resource = resource.__parentResource) {
    if (!resource.__pulumiType || !resource.__name) {
      throw new ReplaceguardError(
        "misuse",
        "this resource or its parent is only a reference to one in another process. Guard the component that makes it.",
      );
    }
    types.unshift(resource.__pulumiType);
  }
  return { types, name: argument.__name };
}

/**
 * @param {unknown} input
 * @returns {Promise<{ value: unknown, unknown: boolean, secret: boolean }>}
 */
async function resolve(input) {
  const output = programSdk().output.output(input);
  const [value, known, secret] = await Promise.all([output.promise(), output.isKnown, output.isSecret]);
  return { value: value ?? null, unknown: !known, secret };
}

module.exports = { deployment, describe, intercept, isProgramRunning, resolve };
