"""The real Kubernetes provider against two real API servers. Objects are compared by UID.

Each story runs from both languages with `safe_provider`, and once without it as a control.
"""

import json
import os
import uuid

import pytest
import yaml
from harness.scenario import Player
from harness.servers import TOKENS, kubeconfig
from harness.stack import Stack
from harness.tools import tool

pytestmark = [pytest.mark.real, pytest.mark.xdist_group("kubernetes")]
CLUSTER = "aws:eks/cluster:Cluster"


class Story:
    def __init__(self, language, folder, clusters):
        self.is_control = language == "control"
        self.stack = Stack(folder, "python" if self.is_control else language)
        self.stack.install_plugin(
            "resource", "kubernetes", "4.25.0", tool("kubernetes-provider/pulumi-resource-kubernetes")
        )
        self.clusters, self.prefix = clusters, f"{uuid.uuid4().hex[:8]}-"
        self.a, self.b = clusters

    def config(self, cluster, **options):
        return json.dumps(kubeconfig({"main": cluster.entry()}, **options))

    def config_map(self, name):
        props = {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": self.prefix + name},
            "data": {"key": "value"},
        }
        return {"type": "kubernetes:core/v1:ConfigMap", "props": props, "options": {"provider": "provider"}}

    def play(self, source, guarded, control, resources=None, safe=True, **world):
        provider = {
            "type": "pulumi:providers:kubernetes",
            "props": {"kubeconfig": source},
            "safe": safe and not self.is_control,
        }
        resources = {"provider": provider, "settings": self.config_map("settings"), **(resources or {})}
        scenario = {
            "versions": {"kubernetes": "4.25.0"},
            "resources": resources,
            "steps": control if self.is_control else guarded,
            **world,
        }
        Player(self.stack, scenario, self.objects).play()

    def objects(self):
        return self.stack.objects() | self.a.config_maps(self.prefix) | self.b.config_maps(self.prefix)


@pytest.fixture(params=["python", "node", "control"])
def story(request, tmp_path, clusters):
    return Story(request.param, tmp_path, clusters)


def hidden(config):
    return {"$secret": config}


def edit(config, **step):
    return {"set": {"provider.props.kubeconfig": hidden(config)}, **step}


@pytest.mark.parametrize("source", ["managed", "inside a component", "read"])
def test_a_kubeconfig_that_is_unknown_in_the_preview_replaces_nothing(story, source):
    cluster = {"type": CLUSTER, "props": {"name": "main", "nodes": 2, "kubeconfig": hidden(story.config(story.a))}}
    resources = {
        "cluster": cluster,
        **{f"map{number}": story.config_map(f"map{number}") for number in range(46 * (source == "managed"))},
    }
    change, origin = {"cluster.props.nodes": 6}, "cluster"
    call = {"provider.safe": True}
    if source == "inside a component":
        resources["group"] = {"type": "eks:index:Cluster", "kind": "component"}
        call = {"group.safe": True}
    if source == "read":
        resources["found"], origin = {"type": CLUSTER, "options": {"id": "${cluster.name}"}}, "found"
    first = {"set": {"provider.options.parent": "group"}} if "group" in resources else {}
    story.play(
        f"${{{origin}.kubeconfig}}",
        guarded=[
            first,
            {"set": change | call, "run": "preview", "says": ["~ 1 to update"], "never_says": ["replace"]},
            {"says": ["~ 1 updated"]},
        ],
        control=[
            first,
            {"set": change, "run": "preview", "says": [f"+-{48 if source == 'managed' else 2} to replace"]},
        ],
        resources=resources,
        safe=False,
        quirks={CLUSTER: {"unknown_on_update": ["kubeconfig", "name"]}},
    )


def test_new_credentials_take_effect_in_place(story):
    credential = json.dumps(
        {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": TOKENS[1]}}
    )
    login = {
        "exec": {
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": "echo",
            "args": [credential],
            "interactiveMode": "Never",
        }
    }
    renamed = yaml.safe_dump(kubeconfig({"renamed": story.a.entry(), "other": story.b.entry()}, user=login))
    powerless = edit(story.config(story.a, token=TOKENS[2]), expect="error", says=["forbidden"])
    powerless["set"]["more"] = story.config_map("more")
    steps = [{}, powerless, edit(renamed, created=["more"])]
    # The plugin gets this much right by itself, and the guard must not undo it.
    story.play(hidden(story.config(story.a)), guarded=[*steps, {"run": "up --expect-no-changes"}], control=steps)


def test_a_harmless_change_to_the_cluster_entry_replaces_nothing(story):
    def entry(**changes):
        return json.dumps(kubeconfig({"main": story.a.entry(**changes)}))

    bundle = story.stack.folder / "bundle.crt"
    bundle.write_bytes(story.b.authority + story.a.authority)
    respelled = {
        "server": story.a.server.replace("https", "HTTPS") + "/",
        "certificate-authority": str(bundle),
        "tls-server-name": "kubernetes",
    }
    path = story.stack.folder / "kubeconfig"
    path.write_text(json.dumps(kubeconfig({"main": respelled})))
    compressed = edit(entry(**{"disable-compression": True}))
    story.play(
        hidden(entry()),
        guarded=[
            {},
            {"set": compressed["set"] | {"provider.safe": True}, "run": "up"},
            {"run": "up --expect-no-changes"},
            edit(str(path), run="up"),
            {"set": {"provider.safe": None, "provider.props.kubeconfig": hidden(entry())}, "run": "up"},
        ],
        control=[{}, compressed | {"gone": ["settings"]}],
        safe=False,
    )


def test_a_default_provider_keeps_its_objects_too(story):
    def config(**changes):
        return {"kubernetes:kubeconfig": str(write(story, kubeconfig({"main": story.a.entry(**changes)})))}

    change = {"set": {"config": config(**{"disable-compression": True})}}
    story.play(
        "",
        guarded=[
            {"set": {"provider": None, "settings.options": None, "safe_providers": True}},
            change | {"run": "up"},
            {"run": "up --expect-no-changes"},
        ],
        control=[{"set": {"provider": None, "settings.options": None}}, change | {"gone": ["settings"]}],
        config=config(),
    )


def write(story, config):
    path = story.stack.folder / uuid.uuid4().hex
    path.write_text(json.dumps(config))
    return path


def test_another_cluster_is_blocked(story):
    both = json.dumps(kubeconfig({"a": story.a.entry(), "b": story.b.entry()}))
    moved = {"replaced": ["settings"], "systems": {"settings": "b"}}
    other_file = {"kubeconfig": story.config(story.b)}
    story.play(
        hidden(both),
        guarded=[
            {},
            edit(story.config(story.b), expect="block", finding="provider: provider"),
            {"set": {"provider.props.kubeconfig": "kubeconfig"}, "file": {"kubeconfig": story.config(story.a)}},
            {"file": other_file, "expect": "block", "says": [story.b.server]},
            {"set": {"provider.props.kubeconfig": hidden(both)}, "file": {"kubeconfig": story.config(story.a)}},
            {"set": {"provider.props.context": "b"}, "run": "preview", "expect": "block"},
            {"approve": "move", "expect": "pass", **moved},
            {"run": "up --expect-no-changes"},
        ],
        control=[{}, {"set": {"provider.props.context": "b"}, **moved}],
    )


@pytest.mark.parametrize("name", ["main", "successor"], ids=["delete-first", "create-first"])
def test_a_replaced_cluster_gets_its_objects_again(story, name):
    cluster = {"type": CLUSTER, "props": {"name": "main", "zone": "a", "kubeconfig": hidden(story.config(story.a))}}
    change = {
        "cluster.props.name": name,
        "cluster.props.zone": "b",
        "cluster.props.kubeconfig": hidden(story.config(story.b)),
    }
    moved = {"replaced": ["cluster", "settings"], "systems": {"settings": "b"}}
    story.play(
        "${cluster.kubeconfig}",
        guarded=[
            {"set": {"provider.target": "main", "cluster.guard": True}},
            {"set": change, "run": "preview", "expect": "block", "finding": "cluster: edit", "says": ['"settings"']},
            {"approve": "proceed", "run": "up", "expect": "pass", **moved},
            {"run": "up --expect-no-changes"},
        ],
        # By itself, the engine closes the old provider before it has deleted that provider's resources.
        control=[
            {},
            {"set": change, **({"expect": "error", "says": ["connection is closing"]} if name == "main" else moved)},
        ],
        resources={"cluster": cluster},
        quirks={CLUSTER: {"deletes_first": name == "main"}},
    )


def test_rendering_to_a_directory_is_blocked(story):
    change = {
        "provider.props.renderYamlToDirectory": os.fspath(story.stack.folder / "yaml"),
        "provider.props.kubeconfig": None,
    }
    story.play(
        hidden(story.config(story.a)),
        guarded=[{}, {"set": change, "expect": "block", "says": ["removes the live objects"]}],
        control=[{}, {"set": change, "gone": ["settings"]}],
    )


def test_the_forcing_path_is_named(story):
    change = {"settings.props.data.key": "other", "settings.props.metadata.labels": {"team": "shop"}}
    says = ['data.key: "value" -> "other"', "metadata.labels is harmless", "(checked with the provider"]
    story.play(
        hidden(story.config(story.a)),
        guarded=[
            {},
            {"set": change | {"settings.guard": True}, "expect": "block", "finding": "settings: edit", "says": says},
        ],
        control=[{}, {"set": change, "replaced": ["settings"]}],
    )
