// A cluster, its Kubernetes provider and a database, none of which can be replaced by accident.
import * as gcp from "@pulumi/gcp";
import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { assertNoReplace, safeProvider } from "replaceguard";

const config = new pulumi.Config();

const cluster = assertNoReplace(
  new gcp.container.Cluster("main", {
    name: "main",
    location: "europe-west1",
    initialNodeCount: 1,
    description: config.get("description"),
  }),
);

function kubeconfig(endpoint: string): string {
  const login = { apiVersion: "client.authentication.k8s.io/v1beta1", command: "gke-gcloud-auth-plugin" };
  return JSON.stringify({
    "current-context": "main",
    clusters: [{ name: "main", cluster: { server: `https://${endpoint}` } }],
    contexts: [{ name: "main", context: { cluster: "main", user: "main" } }],
    users: [{ name: "main", user: { exec: login } }],
  });
}

const provider = safeProvider(new kubernetes.Provider("main", { kubeconfig: cluster.endpoint.apply(kubeconfig) }));
new kubernetes.core.v1.Namespace("shop", {}, { provider });

const orders = assertNoReplace(
  new gcp.sql.DatabaseInstance("orders", {
    databaseVersion: "POSTGRES_17",
    region: config.get("region") ?? "europe-west1",
    settings: { tier: "db-custom-1-3840" },
  }),
);

export const database = orders.connectionName;
