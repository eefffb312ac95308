package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // the one auth-provider that kubectl still has
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/log2span/log2span/internal/text"
)

// A target is the cluster that a kubeconfig's context leads to.
type target struct {
	context, cluster, user string
	rest                   *rest.Config
}

func loadingRules(kubeconfig string) *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = kubeconfig, nil, false // a migration would write
	return rules
}

// Contexts returns the names of a kubeconfig's contexts, or of the default one's for "".
func Contexts(kubeconfig string) []string {
	config, err := loadingRules(kubeconfig).Load()
	if err != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(config.Contexts))
}

// loadTarget reads the kubeconfig as kubectl does. Without one, kubectl would
// try a pod's own service account, or localhost:8080; this guesses no cluster.
func loadTarget(cfg Config) (target, error) {
	rules := loadingRules(cfg.Kubeconfig)
	config, err := rules.Load()
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(config.Contexts) == 0 {
		return target{}, fmt.Errorf("no kubeconfig with a context was found at %s: give --kubeconfig or set KUBECONFIG; on a control-plane node, use --from-node",
			strings.Join(rules.GetLoadingPrecedence(), " or "))
	} else if err != nil {
		return target{}, fmt.Errorf("%s; mend it, or give another with --kubeconfig", oneLine(err.Error()))
	}
	t := target{context: cmp.Or(cfg.Context, config.CurrentContext)}
	if config.Contexts[t.context] == nil {
		return t, fmt.Errorf("the kubeconfig has no context %q: choose one with --context; it has %s",
			t.context, text.List(slices.Sorted(maps.Keys(config.Contexts))))
	}
	t.cluster, t.user = config.Contexts[t.context].Cluster, config.Contexts[t.context].AuthInfo
	if cluster := config.Clusters[t.cluster]; cluster == nil || cluster.Server == "" {
		return t, fmt.Errorf("the context %q names no server: mend the kubeconfig, or choose another with --context", t.context)
	}
	t.rest, err = clientcmd.NewNonInteractiveClientConfig(*config, t.context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	return t, t.unusable(err)
}

func (t target) unusable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the context %q cannot be used: %s; mend the kubeconfig, or choose another with --context", t.context, oneLine(err.Error()))
}

func (t target) connect() (c client, err error) {
	t.rest.UserAgent = "log2span"
	if c.server, _, err = rest.DefaultServerUrlFor(t.rest); err == nil {
		c.transport, err = rest.TransportFor(t.rest)
	}
	return c, t.unusable(err)
}
