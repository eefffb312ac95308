apiVersion: v2
name: log2span
description: Forwards the traces in a control plane's logs as OpenTelemetry spans
version: 0.1.0
kubeVersion: ">=1.22.0-0"
