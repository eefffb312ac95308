package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// Certificate is one that had expired or was not trusted. Its subject says who refused whom.
// It holds requests up only where it kept an apiserver from etcd, or a member from its leader.
var Certificate = &Rule{
	ID: "certificate", Label: "certificate refused", Culprit: true, Stalls: true, Detect: detectCertificates, Refine: refineCertificate,
	Words: Words{
		Phrase: "a certificate", Of: "over which",
		Title:  "A certificate was not accepted: %s",
		Detail: "A connection that is open outlasts its certificate, so the trouble can begin well after the cause.",
		Next: "Read its dates and its issuer with `openssl x509 -noout -dates -issuer -in FILE` and give the other side that issuer as its CA, " +
			"or issue the certificate again from the CA that it trusts.",
	},
}

// certificateKinds can have a certificate for their reason. The first two are about nothing else.
var certificateKinds = []string{
	kube.CertificateRefused, kube.PeerProbeFailed,
	kube.WebhookFailed, kube.APIServiceFailed, kube.AuthWebhookFailed, kube.ConversionFailed, kube.LeaseRenewalFailed, kube.FatalExit,
}

// isRefusal leaves out what goes on in sound clusters: probes that bring no certificate, and webhooks that wait for their caBundle.
func isRefusal(e *model.Event) bool {
	if e.Reason == kube.ReasonExpired {
		return e.Process.InControlPlane() || e.Kind == kube.LeaseRenewalFailed
	}
	return kube.IsCertificate(e.Reason) && e.Reason != kube.ReasonNoCertificate && e.Process.InControlPlane() &&
		(slices.Contains(certificateKinds[:2], e.Kind) || e.Kind == kube.FatalExit)
}

func detectCertificates(c *model.Cluster) (found []Condition) {
	all := episodes(c, c.EventsOf(certificateKinds...), retryGap, func(e *model.Event) (Subject, bool) {
		if !isRefusal(e) {
			return Subject{}, false
		}
		return whoRefused(e), true
	})
	for _, s := range all {
		first := s.lines[0]
		found = append(found, s.condition(s.count >= minPersistent || first.Reason == kube.ReasonExpired || first.Kind == kube.FatalExit))
		if partyOf(first) == kube.PartyPeer {
			found = append(found, withoutLeader(s)...)
		}
	}
	for _, o := range c.Outages() {
		seen := o.Clip(c.Window)
		// An apiserver whose own certificate is refused may see no more than a connection that ends. etcd's line then says why.
		i := slices.IndexFunc(all, func(s episode) bool {
			e := s.lines[0]
			byEtcd := e.Process.IsEtcd() && e.Party == kube.PartyClient && o.Refusals[0].Reason == kube.ReasonBroken
			return (byEtcd || e.Process == o.APIServer && e.Party == kube.PartyEtcd) && 2*s.Clip(seen).Length() >= seen.Length()
		})
		if i >= 0 {
			found = append(found, duringOutage(o, all[i].subject, all[i].lines)...)
		}
	}
	return found
}

// withoutLeader returns the condition for the time in which a member that could not talk to a peer had no leader.
func withoutLeader(s episode) (found []Condition) {
	for _, l := range s.lines[0].Process.Leaderless {
		hung := s.around(refusalGap, Logged, model.InRaft|model.InOpaque|failing, isSlowOrFailed)
		hung.Times = hung.Times.And(model.Track{l.Shown().Widened(detectionDelay)})
		found = append(found, hung)
	}
	return found
}

// partyOf returns the other side of a refusal.
func partyOf(e *model.Event) string {
	switch e.Kind {
	case kube.PeerProbeFailed:
		return kube.PartyPeer
	case kube.LeaseRenewalFailed:
		return kube.PartyAPIServer
	}
	return cmp.Or(e.Party, kube.PartyServer)
}

func whoRefused(e *model.Event) Subject {
	own, other := e.Process.Service, partyOf(e)
	if label := e.Process.Label(); label != "" && label != own {
		own += " on " + label
	}
	switch name := e.Subject; {
	case e.Member != nil:
		other = "the peer " + e.Member.Label()
	case name == "" || e.Kind == kube.LeaseRenewalFailed:
		other = cmp.Or(map[string]string{kube.PartyEtcd: "etcd", kube.PartyAPIServer: "the apiserver"}[other], "a "+other)
	case other == kube.PartyEtcd:
		other = "etcd at " + name
	default:
		other = "the " + other + " " + name
	}
	if e.Reason == kube.ReasonOwnCertificate {
		own, other = other, own
	}
	return Subject{Name: own + " refused " + other}
}

// A certificateUse is a service, the other side of its connection, and whether the certificate is its own.
type certificateUse struct {
	service, party string
	own            bool
}

// certificates has, for each use, what the certificate is and its name for kubeadm.
var certificates = map[certificateUse]struct{ what, name string }{
	{kube.Etcd, kube.PartyClient, false}:      {"the client's certificate for etcd (an apiserver's is --etcd-certfile)", "apiserver-etcd-client"},
	{kube.APIServer, kube.PartyEtcd, true}:    {"the apiserver's client certificate for etcd (--etcd-certfile)", "apiserver-etcd-client"},
	{kube.Etcd, kube.PartyClient, true}:       {"etcd's serving certificate (--cert-file)", "etcd-server"},
	{kube.APIServer, kube.PartyEtcd, false}:   {"etcd's serving certificate (--cert-file)", "etcd-server"},
	{kube.Etcd, kube.PartyPeer, false}:        {"the other member's peer certificate (--peer-cert-file)", "etcd-peer"},
	{kube.Etcd, kube.PartyPeer, true}:         {"this member's peer certificate (--peer-cert-file)", "etcd-peer"},
	{kube.APIServer, kube.PartyClient, false}: {"the certificate in a client's kubeconfig, such as a kubelet's or a controller's", "all"},
	{kube.APIServer, kube.PartyClient, true}:  {"the apiserver's serving certificate (--tls-cert-file)", "apiserver"},
	{"", kube.PartyAPIServer, false}:          {"the apiserver's serving certificate (--tls-cert-file)", "apiserver"},
	{kube.APIServer, kube.PartyServer, true}:  {"the apiserver's client certificate for kubelets (--kubelet-client-certificate)", "apiserver-kubelet-client"},
}

func refineCertificate(w *Words, s *Summary) {
	// The side that checks knows why, and the other only that it was refused.
	line := s.Cited[max(0, slices.IndexFunc(s.Cited, func(l Cited) bool { return l.Reason != kube.ReasonOwnCertificate }))].Event
	use := certificateUse{party: partyOf(line), own: line.Reason == kube.ReasonOwnCertificate}
	if line.Process.InControlPlane() {
		use.service = line.Process.Service
	}
	certificate := certificates[use]
	what := cmp.Or(certificate.what, "that server's serving certificate")
	switch line.Reason {
	case kube.ReasonExpired:
		w.Title, w.Next = strings.Replace(w.Title, "was not accepted", "has expired", 1), renewAdvice(s.Cluster, certificate.name)
	case kube.ReasonNotYetValid:
		w.Next = "Set the clocks of both hosts right, with NTP: the certificate is not valid yet."
	case kube.ReasonWrongName:
		w.Next = "Issue it again with the name or address that is called among its SANs, or call it by one that it has."
	case kube.ReasonOwnCertificate:
		w.Next = "The other side's log says why. Most often it has expired. " + renewAdvice(s.Cluster, certificate.name) +
			" If it has not, give the other side its issuer as a CA."
	}
	if line.Expired != 0 {
		what += ", which ran out on " + time.Unix(0, line.Expired).UTC().Format(time.DateTime) + " UTC"
	}
	w.Say("The lines say %q %s. That is %s.", line.Reason, s.When, what)
}

// renewAdvice says how to renew the certificate that has that name for kubeadm. One with no name is not the control plane's.
func renewAdvice(c *model.Cluster, name string) string {
	if name == "" {
		return "Renew it where that server gets its certificate, and restart the server. Then update any caBundle that names its issuer."
	}
	switch setupOf(c) {
	case k3s:
		return "On each server in turn, stop k3s, run `k3s certificate rotate` and start it again. Then restart the agents."
	case rke2:
		return "On each server in turn, stop RKE2, run `rke2 certificate rotate` and start it again. Then restart the agents."
	case microk8s:
		return "See which have expired with `microk8s refresh-certs --check` and renew each with `microk8s refresh-certs --cert NAME`."
	case openShift:
		return "OpenShift's operators renew it. Approve the requests of kubelets that are pending in `oc get csr`."
	case managed:
		return "Your provider renews the control plane's. Give the client new credentials."
	}
	advice := "With kubeadm, on each control plane node, see which have expired with `kubeadm certs check-expiration` " +
		"and renew with `kubeadm certs renew " + name + "` then restart the control plane's pods."
	if name == "all" {
		advice += " That leaves out kubelets: one whose certificate has expired must join again."
	}
	return advice
}
