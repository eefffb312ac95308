# What "make collector" builds into bin/otelcol-log2span. Paths are relative to
# the root of the checkout, where the builder runs.
dist:
  module: github.com/log2span/log2span/otelcol-log2span
  name: otelcol-log2span
  description: An OpenTelemetry Collector with the log2span connector
  version: 0.165.0
  output_path: .cache/collector

receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/filelogreceiver v0.165.1

processors:
  - gomod: go.opentelemetry.io/collector/processor/batchprocessor v0.165.0
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.165.0

exporters:
  - gomod: go.opentelemetry.io/collector/exporter/debugexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.165.0
  # Keep this recent: v0.147 ignores routing_key for logs, and scatters them.
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/loadbalancingexporter v0.164.1

connectors:
  - gomod: github.com/log2span/log2span/connector/log2spanconnector v0.0.0
    path: connector/log2spanconnector

extensions:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage v0.165.1

providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.71.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.71.0

# The main module is not published. This path is relative to output_path.
replaces:
  - github.com/log2span/log2span => ../..
