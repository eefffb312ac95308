# Recipes keep to what GNU make 3.81 and BSD tools offer, since macOS ships those.

GO      ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LOGS    ?= $(wildcard testdata/ha/k8s-1.34-default/cp-*)
RELEASE ?= 7bd468d

# Of the sample logs, the demo shows an audited request with etcd's call inside it.
SHOWN := $(if $(filter file,$(origin LOGS)),--trace 4e4548c1 --fields=false,--top 1)

# tools/dev is part of the main module. The other modules in tools/ only pin other people's programs.
MODULES := . connector/log2spanconnector tools/image

ALL_TAGS := integration,e2e,profile

# $(call each,COMMAND) runs COMMAND in every module and stops at the first failure.
each = for m in $(MODULES); do (cd $$m && echo "$$m: $(1)" && $(1)) || exit 1; done

.PHONY: compatible bench bench-follow pgo build test integration lint lint-page demo jaeger collector dist image manifests e2e record clean help

# The compiler's profile makes every package compile again, for each set of flags.
# So of the checks only e2e, which runs the image, builds with it.
test integration lint: export GOFLAGS := $(shell $(GO) env GOFLAGS) -pgo=off

# golangci-lint caches a finding with its file's full path, and reads that file for //nolint.
# A cache shared with another checkout therefore reports false findings once that checkout is gone.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/golangci-lint

build: ## Build a static bin/log2span
	CGO_ENABLED=0 $(GO) build -ldflags '-X main.version=$(VERSION)' -o bin/ ./cmd/log2span

test: ## Run the tests that need only Go (TESTFLAGS=-race adds flags)
	@$(call each,$(GO) test $(TESTFLAGS) ./...)

# One package at a time: real servers that compete for the CPU stall each other.
integration: collector ## Also run the tests that need real servers on PATH (.ci/run installs them)
	@$(call each,$(GO) test -tags integration -p 1 -timeout 40m $(TESTFLAGS) ./...)

lint: lint-page ## Run go vet, golangci-lint and the page's checks
	@command -v golangci-lint >/dev/null || { echo "make lint needs golangci-lint v2 on PATH" >&2; exit 1; }
	@$(call each,$(GO) vet -tags $(ALL_TAGS) ./...)
	@$(call each,golangci-lint run --allow-serial-runners --config '$(CURDIR)/.golangci.yml' ./...)

lint-page: tools/page/node_modules ## Type-check and lint the report page's script (needs Node.js)
	tools/page/node_modules/.bin/tsc --project tools/page
	tools/page/node_modules/.bin/eslint --config tools/page/eslint.config.js internal/render/page/assets

tools/page/node_modules: tools/page/package-lock.json
	cd tools/page && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

compatible: ## Check the public packages against the last release, with apidiff
	tools/apidiff/check $(RELEASE)

demo: build ## Convert and explain the sample logs (or LOGS=...) into out/, with no server
	@mkdir -p out
	bin/log2span convert $(LOGS) --output out/spans.jsonl
	@echo
	bin/log2span report $(LOGS) --html out/report.html
	@echo
	bin/log2span show $(LOGS) $(SHOWN)
	@echo
	@echo "The spans are in out/spans.jsonl, as OTLP/JSON. Next:"
	@echo "  make jaeger                   see them in Jaeger, without Docker"
	@echo "  make jaeger LOGS=/your/logs   the same for your own logs"
	@echo "  bin/log2span --help           every command"
	@echo "The report is in $(CURDIR)/out/report.html; open it in a browser."

# Built and then run, since "go run" reports Ctrl-C as a failure.
jaeger: build ## Start Jaeger on loopback and send it the sample logs (or LOGS=...)
	@CGO_ENABLED=0 $(GO) build -o .cache/bin/ ./tools/dev/runjaeger
	@exec .cache/bin/runjaeger $(LOGS)

# The builder only writes the sources, and only when the set of modules may have
# changed. Go itself then sees what to compile again.
collector: .cache/collector/.generated ## Build bin/otelcol-log2span, a Collector with the connector (minutes, the first time)
	CGO_ENABLED=0 $(GO) build -C .cache/collector -buildvcs=false -ldflags '-s -w' -o '$(CURDIR)/bin/otelcol-log2span$(shell $(GO) env GOEXE)' .

.cache/collector/.generated: collector/manifest.yaml tools/collector/go.mod go.mod connector/log2spanconnector/go.mod
	rm -rf .cache/collector && mkdir -p .cache/collector
	CGO_ENABLED=0 $(GO) tool -modfile tools/collector/go.mod builder --config collector/manifest.yaml --skip-compilation
	@touch $@

bench: build collector bin/log2span-released ## Measure against the last release, grep, ripgrep, tar, jq, DuckDB and the Collector (Linux; BENCHFLAGS=-h lists options)
	$(GO) run ./tools/dev/bench $(BENCHFLAGS)

bin/log2span-released:
	rm -rf .cache/released && mkdir -p .cache/released && git archive $(RELEASE) | tar -x -C .cache/released
	CGO_ENABLED=0 $(GO) -C .cache/released build -trimpath -buildvcs=false -o '$(CURDIR)/$@' ./cmd/log2span

# pprof is given the program by its bare name, so that the profile holds no path of the machine.
pgo: ## Renew cmd/log2span/default.pgo, the profile that guides the compiler (Linux; about three minutes)
	rm -rf .cache/pgo && mkdir -p .cache/pgo
	CGO_ENABLED=0 $(GO) build -trimpath -pgo=off -tags profile -o .cache/pgo/ ./cmd/log2span
	LOG2SPAN_PROFILES=.cache/pgo $(GO) run ./tools/dev/bench -binary .cache/pgo/log2span -only training
	cd .cache/pgo && $(GO) tool pprof -proto -output ../../cmd/log2span/default.pgo log2span *.pprof

bench-follow: ## Measure follow's latency, idle cost and growth (Linux; about nine minutes)
	$(GO) test -tags integration -run '^$$' -bench '^BenchmarkFollow' -benchtime 1x -timeout 30m ./test

dist: ## Write release archives and their checksums to dist/
	$(GO) run ./tools/dev/dist -version '$(VERSION)' $(PLATFORMS)

image: ## Write dist/log2span-image.tar, an OCI image for amd64 and arm64, without Docker
	$(GO) -C tools/image run . -version '$(VERSION)' -out '$(CURDIR)/dist/log2span-image.tar'

manifests: ## Make deploy/daemonset.yaml from the chart, and give the chart the alert rules (needs helm)
	cp deploy/alerts.yaml deploy/chart/files/alerts.yaml
	mkdir -p .cache && helm template log2span deploy/chart --namespace log2span --set renderNamespace=true >.cache/daemonset.yaml
	{ echo '# Made from deploy/chart by "make manifests". Set the image and the endpoint, and apply it.'; \
	  sed -e 1d -e '/^# Source:/d' -e '/^$$/d' .cache/daemonset.yaml; } >deploy/daemonset.yaml

e2e: ## Run the chart, the sidecar and --journal on a real node (Linux, as root; .ci/run installs what it needs)
	RELEASE=$(RELEASE) $(GO) test -tags e2e -count 1 -timeout 30m $(TESTFLAGS) ./test/e2e

record: ## Record testdata/faults again from a real etcd and kube-apiserver (FAULTS=... picks some)
	$(GO) run ./tools/dev/record -out testdata/faults $(FAULTS)

clean: ## Remove bin/, dist/ and out/ (.cache/ keeps Jaeger and the Collector's sources)
	rm -rf bin dist out

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
