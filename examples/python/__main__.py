"""A cluster, its Kubernetes provider and a database, none of which can be replaced by accident."""

import json

import pulumi
import pulumi_gcp as gcp
import pulumi_kubernetes as kubernetes
from replaceguard import assert_no_replace, safe_provider

config = pulumi.Config()

cluster = assert_no_replace(
    gcp.container.Cluster(
        "main",
        name="main",
        location="europe-west1",
        initial_node_count=1,
        description=config.get("description"),
    )
)


def kubeconfig(endpoint: str) -> str:
    login = {"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "gke-gcloud-auth-plugin"}
    return json.dumps(
        {
            "current-context": "main",
            "clusters": [{"name": "main", "cluster": {"server": f"https://{endpoint}"}}],
            "contexts": [{"name": "main", "context": {"cluster": "main", "user": "main"}}],
            "users": [{"name": "main", "user": {"exec": login}}],
        }
    )


provider = safe_provider(kubernetes.Provider("main", kubeconfig=cluster.endpoint.apply(kubeconfig)))
kubernetes.core.v1.Namespace("shop", opts=pulumi.ResourceOptions(provider=provider))

database = assert_no_replace(
    gcp.sql.DatabaseInstance(
        "orders",
        database_version="POSTGRES_17",
        region=config.get("region") or "europe-west1",
        settings={"tier": "db-custom-1-3840"},
    )
)

pulumi.export("database", database.connection_name)
