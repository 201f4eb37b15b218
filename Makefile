PROFILE ?= debug
BUILD := $(or $(CARGO_TARGET_DIR),target)/$(PROFILE)
LIBRARY := $(if $(filter Darwin,$(shell uname)),dylib,so)
PROVISION := python3 tests/toolchain/provision.py
PYTEST := .tools/python/bin/python -m pytest -q -n 2 --dist loadgroup
export PROFILE
export PATH := $(CURDIR)/.tools/python/bin:$(CURDIR)/.tools/cbindgen/bin:$(CURDIR)/node_modules/.bin:$(PATH)

.PHONY: demo test quick lint format generate bench fuzz build tools light-tools

demo: build
	$(PROVISION) any-pulumi program
	PYTHONPATH=bindings-python/python .tools/program/bin/python examples/demo.py

test: tools lint quick
	$(PYTEST) -m "engine or real"

# Everything that needs no engine.
quick: light-tools build
	cargo test --locked --workspace
	$(PYTEST) -m "not engine and not real"

lint: light-tools
	$(PROVISION) cbindgen conda sdks
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --manifest-path fuzz/Cargo.toml -- -D warnings
	cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
	ruff format --check .
	ruff check .
	mypy bindings-python/python scripts tests/toolchain/provision.py
	MYPYPATH=tests mypy --follow-imports=silent --untyped-calls-exclude=harness benches
	biome ci --colors=off .
	tsc -p bindings-node
	test -z "$$(gofmt -l examples tests)"
	cd examples/go && go vet .
	.tools/conda/bin/actionlint
	python scripts/generate.py --check
	.tools/sdks/bin/python scripts/check_catalogue.py

format: light-tools
	cargo fmt --all
	cargo fmt --manifest-path fuzz/Cargo.toml
	ruff format .
	ruff check --fix .
	biome check --write .

generate: light-tools
	$(PROVISION) cbindgen
	python scripts/generate.py

bench: tools
	$(MAKE) build PROFILE=release
	PROFILE=release PYTHONPATH=tests python -m benches $(ONLY)

fuzz:
	$(PROVISION) cargo-fuzz
	PATH="$(CURDIR)/.tools/cargo-fuzz/bin:$$PATH" fuzz/run $(or $(FUZZ_SECONDS),300)

# The packages are used from the source tree, so each gets a copy of its native module.
build:
	cargo build --locked --workspace $(if $(filter release,$(PROFILE)),--release)
	rm -f bindings-python/python/replaceguard/_native.abi3.so bindings-node/replaceguard.node
	cp $(BUILD)/libreplaceguard_python.$(LIBRARY) bindings-python/python/replaceguard/_native.abi3.so
	cp $(BUILD)/libreplaceguard_node.$(LIBRARY) bindings-node/replaceguard.node

tools:
	$(PROVISION)

light-tools:
	$(PROVISION) python node
