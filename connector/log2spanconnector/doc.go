//go:generate go tool -modfile ../../tools/collector/go.mod mdatagen metadata.yaml

// Package log2spanconnector is a logs-to-traces connector for the OpenTelemetry
// Collector. It rebuilds the traces in the logs of etcd and Kubernetes as the
// spans that the log2span command exports. docs/collector.md in the repository
// describes its configuration.
//
// A record goes to the parser of its stream. The traces of a cluster's streams
// go through that cluster's engine, the one that the command uses, which sorts
// and joins them. Finished requests of all clusters leave through one outbox.
//
// A record is stored in its cluster's write-ahead log before it is acknowledged,
// and a finished request in the outbox before it is sent. A start reads the
// write-ahead logs again, and so holds what the last run held.
package log2spanconnector
