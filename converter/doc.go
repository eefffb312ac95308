// Package converter turns the logs of etcd and of Kubernetes components into
// traces: trees of timed intervals, as package tree describes them. It knows
// nothing of OpenTelemetry; package spanmap makes spans of its results.
//
// Most programs want package pipeline instead, which reads many logs at once, joins
// them and explains each request. This package has its first steps.
//
// [Read] converts one log. A [Parser] does the same for bytes as they arrive.
// Both find the format, the encoding and any envelope (CRI, journald, a cloud's
// export and so on) by themselves, hold only the lines of unfinished traces,
// and go on after damage, which they report as a [Problem].
//
// A [Joiner] takes the traces of several logs in order of time, and puts each
// etcd trace under the API request that waited for it.
//
// The repository's docs folder says how exact each time is (times.md), which
// inputs are read (inputs.md) and how the join decides (join.md).
package converter
