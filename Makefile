# Needs Go, a C compiler, make and Python 3.10 or newer. Everything else is installed into .venv and Go's caches.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
LIBRARY := python/paimon_go/libpaimon.so
GOLANGCI_VERSION := v2.15.0
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/paimon_go
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
APIDIFF_VERSION := v0.0.0-20260112195511-716be5621a96
APIDIFF := $(TOOLS)/apidiff-$(APIDIFF_VERSION)/apidiff
MKDOCS_VERSION := 1.6.1
# For test-s3 and bench. Unless it is on the PATH, micromamba installs it.
WEED ?= $(or $(shell command -v weed),$(TOOLS)/seaweedfs/bin/weed)
# For interop, as an S3 server that checks keys. micromamba installs it.
RCLONE ?= $(TOOLS)/rclone/bin/rclone

# The interpreters for test-versions: the oldest and the newest that we support. Unless one is on the PATH and runs,
# micromamba installs it.
python_at = $(or $(shell python$(1) -c 'import sys; print(sys.executable)' 2>/dev/null),$(TOOLS)/python-$(1)/bin/python)
OLDEST_PYTHON ?= $(call python_at,3.10)
NEWEST_PYTHON ?= $(call python_at,3.14)

# The releases of Java Paimon that interop checks us against, and the pypaimon that goes with each.
PAIMON_VERSIONS ?= $(or $(PAIMON_VERSION),2.0.0 2.1.1)
PYPAIMON_FOR_2.1.1 := 2.1.0
INTEROP := build/interop
# For test-services: where its servers go, Spark, and Paimon's connector for it.
SERVICES := build/services
PYSPARK_VERSION := 4.0.1
SPARK_CONNECTOR := org.apache.paimon:paimon-spark-4.0_2.13:2.1.0
# Unless a JDK and Maven are on the PATH, micromamba installs them.
JDK := $(if $(shell javac -version >/dev/null 2>&1 && command -v mvn),,$(TOOLS)/jdk/bin/mvn)
WITH_JDK := $(if $(JDK),JAVA_HOME=$(TOOLS)/jdk/lib/jvm PATH="$(TOOLS)/jdk/bin:$$PATH")

# For cross: Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user. Zig compiles C for macOS.
ARM64 := GOOS=linux GOARCH=arm64 CGO_ENABLED=1 CC=aarch64-linux-gnu-gcc
QEMU := qemu-aarch64 -L /usr/aarch64-linux-gnu
ZIG_VERSION := 0.15.2
ZIG := $(TOOLS)/zig-$(ZIG_VERSION)/bin/python-zig

# The library is position-independent code, and pip builds it without paths. The tests and their servers are built in
# the same way, so that Go compiles each package once for all three.
export GOFLAGS += -buildmode=pie -trimpath

.DEFAULT_GOAL := help
.PHONY: cross bench docs site help demo lib test test-go test-race check-api test-py test-s3 test-services lint format dist check-install test-versions clean interop interop-clients

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: lib $(VENV)/.installed ## Tell what changed in a bundled table, and expire its snapshots
	$(BIN)/paimon-go demo

lib: ## Build the shared library in place, with the debug operations that tests use
	cabi/build.sh c-shared build/libpaimon.so -tags paimon_debug
	install build/libpaimon.so $(LIBRARY)

test: test-go test-py ## Run the Go and the Python tests

# Vetting is left to `make lint`.
test-go:
	go test -vet=off ./...
	GODEBUG=cpu.avx2=off go test -vet=off -count=1 ./tests_go/column ./tests_go/format

test-race: ## Run the Go tests with the race detector
	go test -vet=off -race -buildmode=default -timeout 30m ./...

test-py: lib $(VENV)/.installed-dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

test-s3: lib $(VENV)/.installed-dev $(WEED) ## Run the S3 tests against SeaweedFS instead of moto
	PAIMON_GO_WEED=$(WEED) $(BIN)/python -m pytest tests_py/test_s3.py

test-services: lib test-s3 $(VENV)/.installed-spark $(SERVICES)/jars-spark/.installed ## Test with real Spark, catalogs and stores
	$(WITH_JDK) $(BIN)/python -m pytest services

# The tests are those of the loops that have assembly on amd64, and of the arithmetic that a processor may do its own way.
# Linking for macOS needs Apple's SDK, so that build stops at an archive.
cross: $(ZIG) ## Build for Linux arm64 and test there under qemu; compile for macOS
	$(ARM64) cabi/build.sh c-shared build/cross/linux-arm64.so
	$(ARM64) go test -vet=off -exec '$(QEMU)' $(addprefix ./tests_go/,column format parquet merge cast binaryrow bucket)
	GOOS=darwin GOARCH=arm64 CC='$(ZIG) cc -target aarch64-macos' cabi/build.sh c-archive build/cross/macos-arm64.a

# Each of these adds a server to test-services, and the rule that installs it below $(SERVICES).
include $(wildcard services/*.mk)

lint: $(GOLANGCI) $(VENV)/.installed-dev ## Run golangci-lint, go mod tidy, ruff, mypy and stubtest
	$(GOLANGCI) run
	go mod tidy -diff
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest paimon_go --mypy-config-file pyproject.toml --allowlist .ci/stubtest-allowlist

check-api: $(APIDIFF) ## Compare the Go API under gocore/ with the released one, in .ci/released.api
	.ci/check-api $(APIDIFF)

format: $(VENV)/.installed-dev ## Format the Go and the Python code
	go fmt ./...
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

docs: $(VENV)/.installed ## Write docs/reference/interfaces/api.md from the docstrings
	$(BIN)/python docs/make_api.py > docs/reference/interfaces/api.md

site: $(VENV)/.installed-site ## Build the manual into build/site, and fail on a broken link or a page left out
	$(BIN)/mkdocs build

bench: lib $(VENV)/.installed-dev $(WEED) ## Compare with the peers; BENCH passes arguments, such as BENCH=--scaling
	$(BIN)/python benchmarks/peers/run.py $(BENCH)
ifndef BENCH
	status=0; for script in peers/small peers/exact peers/lookup peers/changing history small_writes memory maintain restore; do \
		PAIMON_GO_WEED=$(WEED) $(BIN)/python benchmarks/$$script.py || status=1; \
	done; exit $$status
endif

dist: $(VENV)/.installed-release ## Build the sdist, and a wheel from it, into dist/
	rm -rf dist
	$(BIN)/python -m build

check-install: dist ## Run the main job from the wheel, the sdist and a git URL, each in a new environment
	PYTHON=$(PYTHON) PATH="$(CURDIR)/$(BIN):$$PATH" .ci/check-install

test-versions: dist $(filter $(TOOLS)/%,$(OLDEST_PYTHON) $(NEWEST_PYTHON)) ## Test the wheel on the oldest and the newest Python and pyarrow that we support
	.ci/test-wheel $(OLDEST_PYTHON) dist/*.whl 'pyarrow==16.0.*' 'numpy<2'
	.ci/test-wheel $(NEWEST_PYTHON) dist/*.whl

interop: lib $(VENV)/.installed-dev interop-clients $(INTEROP)/jars-rest/.installed $(RCLONE) ## Check our tables with each Java Paimon and its pypaimon
	status=0; for version in $(PAIMON_VERSIONS); do \
		$(WITH_JDK) PAIMON_VERSION=$$version PAIMON_GO_RCLONE=$(RCLONE) $(BIN)/python -m pytest interop || status=1; \
	done; exit $$status

interop-clients: $(JDK) $(PAIMON_VERSIONS:%=$(INTEROP)/jars-%/.installed) $(PAIMON_VERSIONS:%=$(INTEROP)/venv-%/.installed)

clean: ## Remove whatever the other targets made in the checkout
	rm -rf $(VENV) build dist python/*.egg-info $(LIBRARY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ $(VENV)/.installed

$(VENV)/.installed-spark: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet --disable-pip-version-check pyspark==$(PYSPARK_VERSION)
	touch $@

$(VENV)/.installed-site: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check mkdocs==$(MKDOCS_VERSION)
	touch $@

$(VENV)/.installed-release: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check build auditwheel patchelf
	touch $@

$(GOLANGCI):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(ZIG):
	$(PYTHON) -m venv $(TOOLS)/zig-$(ZIG_VERSION)
	$(@D)/python -m pip install --quiet --disable-pip-version-check ziglang==$(ZIG_VERSION)

$(APIDIFF):
	GOBIN=$(@D) go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

# The bundle is copied alone, since the parent of 2.1.1's POM cannot be resolved. Its libraries are the POM's.
$(INTEROP)/jars-%/.installed: interop/pom.xml | $(JDK)
	rm -rf $(@D)
	$(WITH_JDK) mvn --quiet --batch-mode --file interop/pom.xml -DoutputDirectory=$(abspath $(@D)) \
		dependency:copy-dependencies -DexcludeArtifactIds=paimon-bundle \
		dependency:copy -Dartifact=org.apache.paimon:paimon-bundle:$*
	touch $@

$(INTEROP)/jars-rest/.installed: interop/rest/pom.xml interop/pom.xml | $(JDK)
	rm -rf $(@D)
	$(WITH_JDK) mvn --quiet --batch-mode --file $< -DoutputDirectory=$(abspath $(@D)) dependency:copy-dependencies
	touch $@

$(SERVICES)/jars-spark/.installed: | $(JDK)
	$(WITH_JDK) mvn --quiet --batch-mode dependency:copy -Dartifact=$(SPARK_CONNECTOR) -DoutputDirectory=$(abspath $(@D))
	touch $@

$(INTEROP)/venv-%/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check pypaimon==$(or $(PYPAIMON_FOR_$*),$*)
	touch $@

$(TOOLS)/python-%/bin/python:
	micromamba create --yes --quiet --prefix $(TOOLS)/python-$* --channel conda-forge python=$*

$(TOOLS)/jdk/bin/mvn:
	micromamba create --yes --quiet --prefix $(TOOLS)/jdk --channel conda-forge openjdk=17 maven

$(TOOLS)/seaweedfs/bin/weed:
	micromamba create --yes --quiet --prefix $(TOOLS)/seaweedfs --channel conda-forge seaweedfs

$(TOOLS)/rclone/bin/rclone:
	micromamba create --yes --quiet --prefix $(TOOLS)/rclone --channel conda-forge rclone
