package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/log2span/log2span/internal/kube"
	"github.com/log2span/log2span/internal/text"
	"github.com/log2span/log2span/internal/text/progress"
)

// maxNodes are read at once, each with one request at a time. That is all of most control planes.
const maxNodes = 4

// openShiftNamespaces are looked in if kube-system has no control plane.
var openShiftNamespaces = []string{"openshift-etcd", "openshift-kube-apiserver", "openshift-kube-scheduler", "openshift-kube-controller-manager"}

// Cluster gets the control plane's logs through the apiserver, with GET requests alone.
// An error is one line, but for the command that follows it on a managed cluster.
func Cluster(ctx context.Context, cfg Config) (*Logs, error) {
	t, err := loadTarget(cfg)
	if err != nil {
		return nil, err
	}
	if err := t.managed("", cfg.Since); err != nil {
		return nil, err
	}
	api, err := t.connect()
	if err != nil {
		return nil, err
	}
	c := new(collection)
	api.timeout, api.received = cfg.Timeout, &c.bytes
	nodes, err := c.findPods(ctx, &api)
	if len(nodes) == 0 {
		return nil, cmp.Or(ctx.Err(), t.explainNoPods(ctx, &api, err, cfg.Since))
	}
	api.accepted = true

	names := slices.Sorted(maps.Keys(nodes))
	progress.New(cfg.Stderr).Printf("fetching the logs of %s, in the context %s", text.List(names), t.context)
	stop := c.showProgress(cfg.Stderr)
	var running sync.WaitGroup
	turns := make(chan struct{}, maxNodes)
	for _, name := range names {
		turns <- struct{}{}
		running.Go(func() {
			own := api
			c.readNode(ctx, &own, name, nodes[name], cfg.Since)
			<-turns
		})
	}
	running.Wait()
	stop()
	return c.finish(ctx, "cluster", "the control plane's logs have no line in that time: give an earlier --since, or none")
}

// findPods returns the control plane's pods by their nodes. With none, the error is the first that it met.
func (c *collection) findPods(ctx context.Context, api *client) (nodes map[string][]pod, err error) {
	nodes = map[string][]pod{}
	hasEtcd := false
	list := func(namespace string, query url.Values) error {
		query.Set("resourceVersion", "0") // from the apiserver's cache, which works while etcd does not
		var pods struct{ Items []pod }
		err := api.getJSON(ctx, "/api/v1/namespaces/"+namespace+"/pods", query, &pods)
		for _, p := range pods.Items {
			p.Metadata.Namespace = namespace
			if containers := p.containers(); len(containers) > 0 && p.Spec.NodeName != "" {
				nodes[p.Spec.NodeName] = append(nodes[p.Spec.NodeName], p)
				hasEtcd = hasEtcd || containers[0].name == kube.Etcd
			}
		}
		return err
	}
	err = list("kube-system", url.Values{"labelSelector": {"tier=control-plane"}})
	if len(nodes) == 0 && (err == nil || hasStatus(err, http.StatusForbidden)) {
		for _, namespace := range openShiftNamespaces {
			if listErr := list(namespace, url.Values{}); listErr != nil {
				c.note(&c.logs.Missing, "The pods of %s could not be listed: %v.", namespace, listErr)
				err = cmp.Or(err, listErr)
			}
		}
	}
	if !hasEtcd {
		c.limit("No pod of etcd was found. If it runs outside pods, use --from-node on its machines.")
	}
	return nodes, err
}

// explainNoPods says why no control plane was found, and what to do. err is that of listing pods, or nil.
func (t target) explainNoPods(ctx context.Context, api *client, err error, since time.Time) error {
	const fromNode = "run this with --from-node, as root on a control-plane node"
	if err == nil || hasStatus(err, http.StatusForbidden) {
		var version struct{ GitVersion string }
		_ = api.getJSON(ctx, "/version", nil, &version) // it only makes the advice better
		if err := t.managed(version.GitVersion, since); err != nil {
			return err
		}
		if err == nil || strings.Contains(version.GitVersion, "+k3s") || strings.Contains(version.GitVersion, "+k0s") {
			return fmt.Errorf("the context %q shows no pod of a control plane: if it runs outside pods, as in k3s, k0s and MicroK8s, %s; "+
				"if a provider runs it, export its logs and name them", t.context, fromNode)
		}
	}
	_, final := errors.AsType[finalError](err)
	if r, refused := errors.AsType[refusal](err); final || refused && r.status < http.StatusTooManyRequests {
		return fmt.Errorf("cannot list the control plane's pods at %s: %w", api.server.Host, err)
	}
	return fmt.Errorf("cannot reach the apiserver at %s: %w; if it is down, %s", api.server.Host, err, fromNode)
}

// readNode takes a node's files if nodes/proxy allows that, and from pods/log only the logs that were not among them.
func (c *collection) readNode(ctx context.Context, api *client, node string, pods []pod, since time.Time) {
	const lacking = "rotated logs and any audit log were not read, but only each container's current file and that of its previous run"
	files := newFileReader(c, proxyDisk{api, node, since}, node)
	var err error
	switch files.listed[podLogs], err = files.disk.list(ctx, podLogs); {
	case err == nil:
		files.read(ctx, patterns)
	case hasStatus(err, http.StatusForbidden):
		c.limit("Without the permission to get nodes/proxy, %s.", lacking)
	case api.down == nil:
		c.limit("The kubelet on %s does not serve its files: %v. So %s.", node, err, lacking)
	}
	for _, p := range pods {
		if audit := p.auditLog(); audit != "" && !strings.HasPrefix(audit, servedFolder) {
			c.limit("The audit log %s is outside %s, so only --from-node can read it.", audit, servedFolder)
		} else if audit != "" && err == nil {
			files.read(ctx, []string{audit})
		}
		for _, container := range p.containers() {
			if !files.hasLogOf(container) {
				c.readContainer(ctx, api, node, container, since)
			}
		}
	}
}
