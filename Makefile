# Recipes keep to what GNU make 3.81 and BSD tools offer, since macOS ships those.

GO      ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LOGS    ?= testdata/samples

# tools/ only pins other people's programs, so it has nothing to test or lint.
MODULES := $(filter-out tools/%,. $(patsubst %/go.mod,%,$(wildcard */go.mod */*/go.mod)))

# $(call each,COMMAND) runs COMMAND in every module and stops at the first failure.
each = for m in $(MODULES); do (cd $$m && echo "$$m: $(1)" && $(1)) || exit 1; done

.PHONY: build test integration lint demo jaeger dist record clean help

build: ## Build a static bin/log2span
	CGO_ENABLED=0 $(GO) build -ldflags '-X main.version=$(VERSION)' -o bin/ ./cmd/log2span

test: ## Run the tests that need only Go (TESTFLAGS=-race adds flags)
	@$(call each,$(GO) test $(TESTFLAGS) ./...)

# One package at a time: real servers that compete for the CPU stall each other.
integration: ## Also run the tests that need real servers on PATH (.ci/run installs them)
	@$(call each,$(GO) test -tags integration -p 1 -timeout 40m $(TESTFLAGS) ./...)

lint: ## Run go vet and golangci-lint
	@command -v golangci-lint >/dev/null || { echo "make lint needs golangci-lint v2 on PATH" >&2; exit 1; }
	@$(call each,$(GO) vet -tags integration ./...)
	@$(call each,golangci-lint run --allow-serial-runners --config '$(CURDIR)/.golangci.yml' ./...)

demo: build ## Convert the sample logs (or LOGS=...) into out/, with no server
	@mkdir -p out
	bin/log2span convert $(LOGS) --output out/spans.jsonl
	@echo
	@echo "The spans are in out/spans.jsonl, as OTLP/JSON. Next:"
	@echo "  make jaeger                   see them in Jaeger, without Docker"
	@echo "  make jaeger LOGS=/your/logs   the same for your own logs"
	@echo "  bin/log2span --help           every command"

# Built and then run, since "go run" reports Ctrl-C as a failure.
jaeger: build ## Start Jaeger on loopback and send it the sample logs (or LOGS=...)
	@CGO_ENABLED=0 $(GO) build -o .cache/bin/ ./internal/cmd/runjaeger
	@exec .cache/bin/runjaeger $(LOGS)

dist: ## Write release archives and their checksums to dist/
	$(GO) run ./internal/cmd/dist -version '$(VERSION)' $(PLATFORMS)

record: ## Record testdata/faults again from a real etcd and kube-apiserver (FAULTS=... picks some)
	$(GO) run ./internal/cmd/record -out testdata/faults $(FAULTS)

clean: ## Remove bin/, dist/ and out/ (.cache/ keeps the Jaeger build)
	rm -rf bin dist out

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
