package rules_test

import (
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/tools/dev/built"
)

func TestCertificate(t *testing.T) {
	refusal := func(party, subject, reason string) tree.Event {
		return tree.Event{Kind: kube.CertificateRefused, Party: party, Subject: subject, Reason: reason, Local: subject == "127.0.0.1:2379"}
	}
	toEtcd := func() traces {
		return byAPIServer(15, 0, refusal(kube.PartyEtcd, "127.0.0.1:2379", kube.ReasonExpired))
	}
	ofClient := func(n int, reason string) traces {
		return logged(n, kube.Etcd, "a", 0, refusal(kube.PartyClient, "10.0.0.9", reason))
	}
	const server, client = "certificate kube-apiserver refused etcd at 127.0.0.1:2379 ", "certificate etcd refused the client 10.0.0.9 "
	built.Check(t, cases{
		"etcd's has expired":       {append(toEtcd(), built.Get(1000, 9000)), server + "8s"},
		"and the apiserver exits":  {append(toEtcd(), byAPIServer(1, 20_000, tree.Event{Kind: kube.FatalExit})...), server + "0s"},
		"for twenty minutes":       {byAPIServer(1200, 0, refusal(kube.PartyEtcd, "127.0.0.1:2379", kube.ReasonExpired)), server + "0s"},
		"a client's has expired":   {ofClient(1, kube.ReasonExpired), client + "0s"},
		"one that is not trusted":  {ofClient(3, kube.ReasonUntrusted), client + "0s"},
		"only once":                {ofClient(1, kube.ReasonUntrusted), ""},
		"a probe that brings none": {ofClient(9, kube.ReasonNoCertificate), ""},
		"an operator's own":        {logged(9, "an-operator", "op", 0, refusal(kube.PartyClient, "", kube.ReasonExpired)), ""},
		"a peer's, so no quorum": {
			append(campaigning(10, "a", 0), logged(10, kube.Etcd, "a", 0, refusal(kube.PartyPeer, "10.0.0.2", kube.ReasonExpired))...),
			"certificate etcd on a refused the peer 10.0.0.2 0s",
		},
		"a stray client explains nothing else": {
			append(campaigning(10, "a", 0), ofClient(10, kube.ReasonExpired)...), "no-quorum 0s, certificate etcd on a refused the client 10.0.0.9 0s",
		},
	})
}

func TestAdviceNamesTheCertificate(t *testing.T) {
	expired := func(service, party string, more ...*tree.Trace) traces {
		return append(more, logged(3, service, "api", 0, tree.Event{Kind: kube.CertificateRefused, Party: party, Reason: kube.ReasonExpired, Expired: built.Epoch})...)
	}
	says(t, expired(kube.Etcd, kube.PartyClient), "has expired", "ran out on 2026-03-04 10:00:00 UTC", "`kubeadm certs renew apiserver-etcd-client`")
	says(t, expired(kube.Etcd, kube.PartyPeer), "`kubeadm certs renew etcd-peer`")
	says(t, expired(kube.APIServer, kube.PartyEtcd), "`kubeadm certs renew etcd-server`")
	says(t, expired(kube.APIServer, kube.PartyClient, started(-60_000, "v1.30.4+k3s1")), "`k3s certificate rotate`", "!kubeadm")
}
