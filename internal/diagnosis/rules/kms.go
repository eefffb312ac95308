package rules

import (
	"cmp"
	"strings"

	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/kube"
)

// KMS is the encryption provider: a trace of a call to it, or a line that says that one failed.
var KMS = &Rule{
	ID: "kms", Label: "encryption provider", Culprit: true, Detect: detectKMS, Refine: refineKMS,
	Words: Words{
		Phrase: "the encryption provider (KMS)",
		Title:  "The encryption provider (KMS) was slow",
		Detail: "With KMS v1, each object that is written or not yet cached takes a call to the plugin.",
		Next: "Move to KMS v2 in the file of --encryption-provider-config, or raise cachesize there, " +
			"and check the plugin's quota at its key service. apiserver_storage_transformation_duration_seconds times the calls.",
	},
}

func refineKMS(w *Words, s *Summary) {
	switch reasons := s.Reasons(kube.KMSFailed); {
	case reasons.Main() == kube.ReasonNoKey:
		w.Title = "Stored objects cannot be decrypted: their key is not in the encryption configuration"
		w.Detail = "One such object makes every list that includes it fail."
		w.Say("The logs show it %s.", s.When)
		w.Next = "Put the provider and the key that wrote them back in the file of --encryption-provider-config, on every apiserver, and restart those."
	case len(s.Cited)+s.Failed+s.FastFailures > 0:
		w.Title, w.Detail = "The encryption provider (KMS) failed", "The apiserver can neither decrypt nor store the resources that it encrypts, as a rule Secrets."
		w.Next = "Start the KMS plugin on each control plane node, at the endpoint in the file of --encryption-provider-config, and check its access to the key. " +
			"To see whether it answers, run `kubectl get --raw /readyz/kms-providers`. " +
			"Remove no provider or key from that file: what they encrypted could not be read again."
		if len(s.Cited) > 0 {
			w.Say("Calls to %s failed %s%s.", cmp.Or(s.Named(kube.KMSFailed), "it"), s.When, reasons)
		}
	}
}

func detectKMS(c *model.Cluster) []Condition {
	found := []Condition{
		failedFor(kube.ReasonKMS),
		{Times: always, Places: model.InOwnWork, Holds: func(w *model.Wait) bool { return w.Role == kube.Transform && w.Printed >= model.MinSlow }},
	}
	for _, s := range episodes(c, c.Events(kube.KMSFailed), retryGap, nobody) {
		encrypted := map[string]bool{"secrets": true}
		for _, e := range s.lines {
			plural, _, _ := strings.Cut(e.Resource, ".")
			encrypted[plural] = plural != ""
		}
		holds := func(w *model.Wait) bool { return encrypted[w.Request.Resource] && isSlowOrFailed(w) }
		meanwhile := s.condition(false)
		meanwhile.Strength, meanwhile.Places, meanwhile.Holds = Correlated, failing&^model.InCall|model.InAdmission, holds
		found = append(found, s.condition(true), s.ending(failing|model.InAdmission, holds), meanwhile)
	}
	return found
}
