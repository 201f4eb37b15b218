"""One Pulumi project on the real engine, with a file backend and a file-backed cloud."""

import json
import os
import shutil
from dataclasses import dataclass

from .tools import BUILD, ROOT, clean_environment, run, tool

PACKAGES = ("acme", "aws", "azure", "gcp", "github", "kubernetes", "postgresql", "random", "vault")
VERSIONS = ("1.0.0", "2.0.0")
RUNTIMES = {"python": "python", "node": "nodejs", "go": "go"}


@dataclass
class Outcome:
    code: int
    stdout: str
    output: str
    report: dict | None


class Stack:
    def __init__(self, folder, language, engine="pulumi"):
        self.folder, self.language = folder, language
        self.project, self.cloud, self.bin = folder / "project", folder / "cloud", folder / "bin"
        for needed in (self.project, self.cloud / "objects", self.bin, folder / "backend"):
            needed.mkdir(parents=True)
        self.cli = tool(f"{engine}/pulumi")
        self.environment = clean_environment(folder) | {
            "PULUMI_HOME": str(folder / "home"),
            "PULUMI_BACKEND_URL": f"file://{folder / 'backend'}",
            "PULUMI_PYTHON_CMD": str(tool("program/bin/python")),
            "TEST_CLOUD": str(self.cloud),
            "REPLACEGUARD_REPORT": str(folder / "report.json"),
        }
        self.environment["PATH"] = os.pathsep.join([str(self.bin), self.environment["PATH"]])
        (self.bin / "pulumi").symlink_to(self.cli)
        for package in PACKAGES:
            for version in VERSIONS:
                self.install_plugin("resource", package, version, BUILD / "test-cloud")
        self.config = {}
        self.set_quirks({})
        self._install_language()

    def install_plugin(self, kind, name, version, program):
        folder = self.folder / f"home/plugins/{kind}-{name}-v{version}"
        folder.mkdir(parents=True)
        (folder / f"pulumi-{kind}-{name}").symlink_to(program)
        return folder

    def _install_language(self):
        if self.language not in RUNTIMES:
            return
        runtime = RUNTIMES[self.language]
        if self.language == "python":
            folder = self.install_plugin("language", runtime, "1.0.0", tool("conda/bin/pulumi-language-python"))
            (folder / "pulumi-language-python-exec").symlink_to(tool("conda/bin/pulumi-language-python-exec"))
            shutil.copy(ROOT / "tests/programs/python/__main__.py", self.project)
        else:
            self.install_plugin("language", runtime, "1.0.0", BUILD / "test-cloud")
        if self.language == "node":
            shutil.copy(ROOT / "tests/programs/node/index.js", self.project)
            (self.project / "package.json").write_text("{}")
            (self.project / "node_modules").mkdir()
            (self.project / "node_modules/@pulumi").symlink_to(tool("node/node_modules/@pulumi"))
            (self.project / "node_modules/replaceguard").symlink_to(ROOT)
        (self.project / "Pulumi.yaml").write_text(f"name: shop\nruntime: {runtime}\n")
        self.pulumi("stack", "init", "dev", check=True)
        self._stack_settings = (self.project / "Pulumi.dev.yaml").read_text()

    def set_quirks(self, quirks):
        (self.cloud / "quirks.json").write_text(json.dumps(quirks))

    def set_program(self, program):
        (self.project / "program.json").write_text(json.dumps({"versions": {}, **program}))

    def set_config(self, config):
        (self.project / "Pulumi.dev.yaml").write_text(f"{self._stack_settings}config: {json.dumps(config)}\n")

    def run(self, *command, env=None, **options):
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        environment = {name: value for name, value in (self.environment | (env or {})).items() if value is not None}
        done = run(command, cwd=self.project, env=environment, **options)
        return Outcome(
            done.returncode,
            done.stdout,
            done.stdout + done.stderr,
            json.loads(report.read_text()) if report.exists() else None,
        )

    def pulumi(self, *arguments, **options):
        confirm = ["--yes"] if arguments[0] in ("up", "destroy", "refresh") else []
        return self.run(self.cli, *arguments, *confirm, "--non-interactive", **options)

    def state(self):
        return json.loads(self.pulumi("stack", "export", "--show-secrets", check=True).stdout)["deployment"][
            "resources"
        ]

    def object_files(self):
        return {file: json.loads(file.read_text()) for file in (self.cloud / "objects").iterdir()}

    def objects(self):
        """The label and the system of each object in the cloud, by what tells it from every other."""
        return {found["serial"]: (found["label"], found["system"]) for found in self.object_files().values()}
