# Every target installs what it needs first. ARGS goes to the program that the target runs.
# PYTHON names the Python for a new .venv. Without it, that is the first on PATH that is new enough.
# This expands to nothing if .venv can be used. All that is installed there depends on it.
NEW_VENV := $(shell scripts/make_venv.sh --check || echo new-venv)
# For two cores. A test waits about as long as it computes, and a quick one longer.
WORKERS ?= $(if $(filter test,$@),6,4)
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.lock
PYTEST = $(BIN)/pytest --numprocesses $(WORKERS) --no-loadscope-reorder
PAGE := static/dist/manifest.json
TYPES := web/core/api/schema.d.ts
TTYD := $(or $(shell command -v ttyd),.venv/ttyd/bin/ttyd)
GECKODRIVER := $(or $(shell command -v geckodriver),.venv/geckodriver/bin/geckodriver)
# Pi needs Node 22.19. Expands to nothing if the one on PATH will do.
AGENTS_NODE := $(shell node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 1000 + +b < 22019 ? 1 : 0)' \
	2>/dev/null || echo .venv/node/bin/node)

# Without bytecode, each worker would compile the product and the tests anew.
unexport ARGS PYTHON PYTHONDONTWRITEBYTECODE
.DELETE_ON_ERROR:
.PHONY: run test test-slow lint types test-agents bench chromium lock new-venv

run: .venv/.runtime $(PAGE)
	exec $(BIN)/termyard serve $(ARGS)

test: lint $(PAGE) chromium
	scripts/install_programs.sh systemd-analyze:systemd zsh:zsh fish:fish tmux:tmux
	npm test
	$(PYTEST) --dist loadfile -m "not slow" $(ARGS)

test-slow: .venv/.dev $(PAGE) chromium $(GECKODRIVER)
	scripts/install_programs.sh nginx:nginx-light sshd:openssh-server ssh:openssh-client \
		direnv:direnv tmux:tmux zsh:zsh fish:fish faketime:faketime \
		firefox-esr:firefox-esr WebKitWebDriver:webkit2gtk-driver Xvfb:xvfb
	$(PYTEST) --dist loadfile -m slow $(ARGS)

lint: .venv/.dev $(TYPES)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	npm run lint
	npm run typecheck

types: $(TYPES)

# The real CLIs, in a network namespace that has only loopback. Linux only.
test-agents: .venv/.dev $(PAGE) chromium $(AGENTS_NODE) tests/agents/node_modules/.package-lock.json
	$(BIN)/python -m tests.agents.offline $(PYTEST) --dist loadgroup tests/agents $(ARGS)

bench: .venv/.dev $(PAGE) chromium $(TTYD)
	$(BIN)/python -m tests.benchmarks --ttyd $(TTYD) $(ARGS)

chromium: .venv/.dev
	scripts/install_chromium.sh $(BIN)/playwright

# Takes the newest versions that pyproject.toml allows.
lock: new-venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/python scripts/write_lock.py

new-venv:
	scripts/make_venv.sh "$(PYTHON)"

.venv/.runtime: pyproject.toml requirements.lock $(NEW_VENV)
	$(PIP) --editable .
	touch $@

.venv/.dev: pyproject.toml requirements.lock $(NEW_VENV)
	$(PIP) --editable '.[dev]'
	touch .venv/.runtime $@

.venv/ttyd/bin/ttyd .venv/geckodriver/bin/geckodriver: $(NEW_VENV)
	@command -v micromamba >/dev/null || { echo "Put $(@F) on PATH, or micromamba to fetch it."; exit 1; }
	micromamba create --quiet --yes --prefix "$(CURDIR)/.venv/$(@F)" --channel conda-forge $(@F)

.venv/node/bin/node: $(NEW_VENV)
	@command -v micromamba >/dev/null || { echo "Put Node 22.19 or later on PATH, or micromamba to fetch it."; exit 1; }
	micromamba create --quiet --yes --prefix "$(CURDIR)/.venv/node" --channel conda-forge "nodejs=22"

node_modules/.package-lock.json: package-lock.json
	npm ci --include=dev

# An older npm ignores `allowScripts`, and Grok's install script writes to the home folder.
tests/agents/node_modules/.package-lock.json: tests/agents/package-lock.json
	cd tests/agents && npm ci --ignore-scripts && npm rebuild @anthropic-ai/claude-code opencode-ai

$(PAGE): node_modules/.package-lock.json vite.config.ts $(filter-out $(TYPES),$(shell find web -type f))
	npm run build

$(TYPES): .venv/.runtime node_modules/.package-lock.json $(shell find server -name '*.py')
	$(BIN)/python scripts/print_openapi.py > .venv/openapi.json
	npx openapi-typescript .venv/openapi.json --default-non-nullable=false --output $@
