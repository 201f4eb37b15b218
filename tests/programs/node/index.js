// Builds the program that `program.json` describes. `../python/__main__.py` is its twin.
const assert = require("node:assert");
const pulumi = require("@pulumi/pulumi");

const PROGRAM = JSON.parse(require("node:fs").readFileSync("program.json", "utf8"));
const replaceguard = PROGRAM.imports === false ? undefined : require("replaceguard");

const OUTPUTS = { endpoint: undefined, name: undefined, host: undefined, kubeconfig: undefined, zone: undefined };
const made = new Map();

function value(given) {
  if (Array.isArray(given)) return given.map(value);
  if (given?.$secret !== undefined) return pulumi.secret(value(given.$secret));
  if (given && typeof given === "object")
    return Object.fromEntries(Object.entries(given).map(([key, item]) => [key, value(item)]));
  if (/^\$\{now\}$/.test(given)) return String(Date.now());
  const match = typeof given === "string" && given.match(/^\$\{(.+)\.(\w+)\}$/);
  return match ? resource(match[1])[match[2]] : given;
}

const pasted = (snippet = "") => new Function(`return {${snippet.split("\n").join(",")}}`)();
const packageOf = (spec) => spec.type.replace("pulumi:providers:", "").split(":")[0];

function options(spec) {
  const given = spec.options ?? {};
  return {
    version: spec.kind === "component" ? undefined : (PROGRAM.versions[packageOf(spec)] ?? "1.0.0"),
    ...given,
    id: value(given.id),
    parent: resource(given.parent),
    provider: resource(given.provider),
    deletedWith: resource(given.deletedWith),
    dependsOn: given.dependsOn?.map(resource),
    replaceWith: given.replaceWith?.map(resource),
    aliases: given.aliases?.map((name) => ({ name })),
    replacementTrigger: value(given.replacementTrigger),
    ...pasted(spec.pasted_options),
  };
}

function packageReference(spec) {
  const bridged = PROGRAM.bridged?.[packageOf(spec)];
  if (!bridged) return undefined;
  return pulumi.runtime.registerPackage({
    baseProviderName: "terraform-provider",
    baseProviderVersion: bridged.base,
    baseProviderDownloadUrl: "",
    packageName: packageOf(spec),
    packageVersion: bridged.version,
    base64Parameter: bridged.parameter,
  });
}

class Provider extends pulumi.ProviderResource {}
class Custom extends pulumi.CustomResource {}

function construct(name, spec) {
  const props = value(spec.props ?? {});
  for (const [path, snippet] of Object.entries(spec.pasted_props ?? {})) {
    const keys = path.split(".").filter(Boolean);
    Object.assign(
      keys.reduce((holder, key) => holder[key], props),
      pasted(snippet),
    );
  }
  if (spec.type.startsWith("pulumi:providers:"))
    return new Provider(packageOf(spec), name, props, options(spec), false, packageReference(spec));
  if (spec.kind) return new pulumi.ComponentResource(spec.type, name, props, options(spec), spec.kind === "remote");
  return new Custom(spec.type, name, { ...OUTPUTS, ...props }, options(spec), false, packageReference(spec));
}

function resource(key) {
  if (key !== undefined && !made.has(key)) {
    const spec = PROGRAM.resources[key];
    const fresh = construct(spec.name ?? key, spec);
    made.set(key, fresh);
    if (spec.guard === "late") fresh.urn.apply(() => require("replaceguard").assertNoReplace(fresh).urn);
    else if (spec.guard)
      assert.strictEqual(replaceguard.assertNoReplace(fresh, { guardDeletes: spec.guard !== "replacements" }), fresh);
    if (spec.safe) assert.strictEqual(replaceguard.safeProvider(fresh, { target: value(spec.target) }), fresh);
  }
  return made.get(key);
}

module.exports = async () => {
  if (PROGRAM.invoke) await pulumi.runtime.invoke(PROGRAM.invoke, {}, { version: "1.0.0" });
  for (const { target, ...rest } of PROGRAM.calls ?? []) {
    const targets = target === undefined ? [] : [target === "STATEFUL" ? replaceguard.STATEFUL : target];
    replaceguard.assertNoReplace(...targets, rest);
  }
  if (PROGRAM.safe_providers) replaceguard.safeProvider();
  if (PROGRAM.own_transform) {
    pulumi.runtime.registerResourceTransform(async ({ name, props, opts }) => {
      await new Promise((resolve) => setTimeout(resolve, 1000 * (PROGRAM.transform_seconds?.[name] ?? 0)));
      return { props, opts };
    });
  }
  if (PROGRAM.crashes) throw new Error("a fault of the program's");
  // With a promise still open, the SDK would fail the run by itself.
  if (PROGRAM.exits_early) return void setTimeout(() => process.exit(0), 2000);
  for (const [key, spec] of Object.entries(PROGRAM.resources)) {
    if (spec.inside_apply) value(spec.inside_apply).apply(() => resource(key).urn);
    else resource(key);
  }
  if (PROGRAM.dies_after) resource(PROGRAM.dies_after).urn.apply(() => process.kill(process.pid, "SIGKILL"));
};
