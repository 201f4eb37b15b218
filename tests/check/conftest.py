import json
import sys

import pytest
from harness.tools import BUILD, COMMAND, PYTHON_PACKAGE, ROOT, clean_environment, run

sys.path.insert(0, str(PYTHON_PACKAGE))


@pytest.fixture
def shell(tmp_path):
    """Runs a program in an empty folder, with a clean environment."""
    return lambda *command, env=None, **options: run(
        command, cwd=tmp_path, env=clean_environment(tmp_path) | (env or {}), **options
    )


@pytest.fixture
def command(shell):
    return lambda *arguments, **options: shell(COMMAND, *arguments, **options)


@pytest.fixture
def node(shell):
    """Evaluates an expression, with the package as `rg`."""

    def evaluate(expression):
        script = f"const rg = require({json.dumps(str(ROOT))}); (async () => console.log(JSON.stringify(await ({expression}))))()"
        return json.loads(shell("node", "-e", script, env={"NODE_PATH": str(ROOT / "node_modules")}, check=True).stdout)

    return evaluate


@pytest.fixture(scope="session")
def compile_c(tmp_path_factory):
    def compiled(source, static):
        program = tmp_path_factory.mktemp("c") / "program"
        library = (
            [BUILD / "libreplaceguard.a", "-lm"] if static else [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lreplaceguard"]
        )
        run(
            [
                "cc",
                "-std=c23",
                "-Wall",
                "-Wextra",
                "-Werror",
                f"-I{ROOT / 'include'}",
                ROOT / source,
                *library,
                "-o",
                program,
            ],
            check=True,
        )
        return program

    return compiled
