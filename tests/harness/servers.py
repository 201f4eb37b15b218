"""Real servers on loopback: two Kubernetes API servers, and moto for AWS."""

import base64
import contextlib
import json
import socket
import ssl
import subprocess
import time
import urllib.request

from .tools import clean_environment, run, start, stop, tool

TOKENS = ("CANARY-first", "CANARY-second", "CANARY-reader")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def background(folder, name, *command):
    with (folder / f"{name}.log").open("w") as log:
        process = start(command, stdout=log, stderr=subprocess.STDOUT, env=clean_environment(folder), cwd=folder)
        try:
            yield
        finally:
            stop(process)


def wait_until(attempt):
    deadline = time.monotonic() + 60
    while True:
        try:
            return attempt()
        except OSError:
            assert time.monotonic() < deadline, "the server did not start"
            time.sleep(0.2)


def fetch(url, *, data=None, headers=None, context=None):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
    with opener.open(urllib.request.Request(url, data, headers or {}), timeout=20) as response:
        return response.read()


class Cluster:
    def __init__(self, folder, name):
        self.name, self.port, self.folder = name, free_port(), folder / name
        self.server = f"https://127.0.0.1:{self.port}"

    @property
    def authority(self):
        return (self.folder / "apiserver.crt").read_bytes()

    def get(self, path):
        context = ssl.create_default_context(cafile=self.folder / "apiserver.crt")
        return fetch(self.server + path, headers={"Authorization": f"Bearer {TOKENS[0]}"}, context=context)

    def entry(self, **changes):
        return {
            "server": self.server,
            "certificate-authority-data": base64.b64encode(self.authority).decode(),
            **changes,
        }

    def config_maps(self, prefix):
        items = json.loads(self.get("/api/v1/namespaces/default/configmaps"))["items"]
        found = (item["metadata"] for item in items if item["metadata"]["name"].startswith(prefix))
        return {item["uid"]: (item["name"].removeprefix(prefix), self.name) for item in found}


def kubeconfig(clusters, token=TOKENS[0], user=None):
    """A kubeconfig with a context for each cluster entry, of which the first is current."""
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": next(iter(clusters)),
        "clusters": [{"name": name, "cluster": entry} for name, entry in clusters.items()],
        "contexts": [{"name": name, "context": {"cluster": name, "user": "me"}} for name in clusters],
        "users": [{"name": "me", "user": user or {"token": token}}],
    }


@contextlib.contextmanager
def two_clusters(folder):
    etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (folder / "tokens.csv").write_text(
        f"{TOKENS[0]},a,1,system:masters\n{TOKENS[1]},b,2,system:masters\n{TOKENS[2]},c,3\n"
    )
    run(["openssl", "genrsa", "-out", folder / "accounts.key", "2048"], check=True)
    clusters = [Cluster(folder, "a"), Cluster(folder, "b")]
    with contextlib.ExitStack() as running:
        urls = [f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}", f"--listen-peer-urls={peer}"]
        running.enter_context(background(folder, "etcd", tool("conda/bin/etcd"), "--unsafe-no-fsync", *urls))
        for cluster in clusters:
            flags = {
                "etcd-servers": etcd,
                "etcd-prefix": f"/{cluster.name}",
                "bind-address": "127.0.0.1",
                "advertise-address": "127.0.0.1",
                "secure-port": cluster.port,
                "endpoint-reconciler-type": "none",
                "authorization-mode": "RBAC",
                "cert-dir": cluster.folder,
                "token-auth-file": "tokens.csv",
                "service-account-issuer": "https://localhost",
                "service-account-key-file": "accounts.key",
                "service-account-signing-key-file": "accounts.key",
            }
            arguments = [f"--{flag}={value}" for flag, value in flags.items()]
            running.enter_context(background(folder, cluster.name, tool("conda/bin/kube-apiserver"), *arguments))
        for cluster in clusters:
            wait_until(lambda cluster=cluster: cluster.get("/api/v1/namespaces/default"))
            # Without a garbage collector, a delete never finishes.
            access = folder / f"{cluster.name}.json"
            access.write_text(json.dumps(kubeconfig({"main": cluster.entry()})))
            manager = [
                "--controllers=garbagecollector",
                "--leader-elect=false",
                "--secure-port=0",
                f"--kubeconfig={access}",
            ]
            running.enter_context(
                background(folder, f"{cluster.name}-gc", tool("conda/bin/kube-controller-manager"), *manager)
            )
        yield clusters


@contextlib.contextmanager
def moto(folder):
    port = free_port()
    with background(folder, "moto", tool("python/bin/moto_server"), "--host=127.0.0.1", f"--port={port}"):
        wait_until(lambda: fetch(f"http://127.0.0.1:{port}/moto-api/"))
        yield f"http://127.0.0.1:{port}"


def aws_provider():
    [binary] = tool("conda/plugins").glob("*/hashicorp/aws/*/*/terraform-provider-aws*")
    return binary
