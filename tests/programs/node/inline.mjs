// Runs two inline programs at once, of which only one guards. `../python/inline.py` is its twin.
// It also uses ES modules, and a second copy of the package.
import * as pulumi from "@pulumi/pulumi";
import { assertNoReplace } from "replaceguard";
import * as copy from "./copy/bindings-node/lib/index.mjs";

const [zone, code] = process.argv.slice(2);
const envVars = { REPLACEGUARD_ALLOW: code };
for (const name of ["PULUMI_BACKEND_URL", "PULUMI_HOME", "PULUMI_CONFIG_PASSPHRASE", "TEST_CLOUD"]) {
  envVars[name] = process.env[name];
  delete process.env[name];
}

class Custom extends pulumi.CustomResource {}

async function deploy(name) {
  const program = async () => {
    const parent = new pulumi.ComponentResource("shop:index:Group", "group");
    const db = new Custom("aws:rds/instance:Instance", name, { name, zone }, { parent });
    assertNoReplace("aws:*", { exclude: ["aws:rds/*"] });
    copy.assertNoReplace(name === "guarded" ? db : new Custom("acme:index:Thing", "other", {}));
  };
  const stack = await pulumi.automation.LocalWorkspace.createOrSelectStack(
    { stackName: name, projectName: "shop", program },
    { envVars },
  );
  return stack.up().then((result) => result.summary.result, String);
}

console.log(JSON.stringify(await Promise.all(["guarded", "free"].map(deploy))));
