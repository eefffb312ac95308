package fetch

import (
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"
)

// These make no request: they give the kubeconfig's values straight to the function that judges them.
func TestManagedClustersGetTheirCloudsCommand(t *testing.T) {
	const eks = "https://0A1B.gr7.eu-west-1.eks.amazonaws.com"
	for _, test := range []struct{ cluster, user, server, args, want string }{
		{cluster: "arn:aws:eks:us-east-2:111122223333:cluster/prod", want: "aws logs filter-log-events --region us-east-2 --log-group-name /aws/eks/prod/cluster " +
			"--log-stream-name-prefix kube-apiserver --start-time 1772618400000 --output json | log2span report -"},
		{cluster: "prod.us-east-2.eksctl.io", want: "--region us-east-2 --log-group-name /aws/eks/prod/cluster"},
		{server: eks, args: "eks get-token --cluster-name blue --output json", want: "--region eu-west-1 --log-group-name /aws/eks/blue/cluster"},
		{server: eks, args: "eks get-token --cluster-name $(date)", want: "/aws/eks/CLUSTER/cluster"},
		{cluster: "shop", server: "https://shop-dns-1a2b.hcp.westeurope.azmk8s.io:443", want: `az monitor log-analytics query --workspace WORKSPACE_ID ` +
			`--analytics-query 'AKSAudit | where _ResourceId endswith "/shop" and TimeGenerated > datetime(2026-03-04T10:00:00Z)'`},
		{cluster: "it's", user: "clusterUser_group_shop", want: `endswith "/CLUSTER"`},
		{cluster: "gke_my-project_europe-west1-b_web", want: `cluster_name="web" timestamp>="2026-03-04T10:00:00Z"' --project my-project --order asc --format json`},
		{cluster: "kops.example.com", args: "token -i kops"},
	} {
		config := &rest.Config{Host: test.server, ExecProvider: &api.ExecConfig{Args: strings.Fields(test.args)}}
		err := target{cluster: test.cluster, user: test.user, rest: config}.managed("", logStart)
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestAManagedClusterIsKnownByItsKubeconfigOrItsVersion(t *testing.T) {
	c := newCluster(t)
	for version, want := range map[string]string{"v1.31.4-eks-2d5f260": "\naws logs ", "v1.31.4-gke.1256000": "\ngcloud logging read "} {
		c.Version = version
		if _, err := Cluster(t.Context(), c.cfg); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", version, err)
		}
	}
	before := len(c.Requests())
	write(t, c.cfg.Kubeconfig, strings.ReplaceAll(c.Kubeconfig(), "fake-cluster", "gke_p_us-east1_web"))
	if _, err := Cluster(t.Context(), c.cfg); err == nil || !strings.Contains(err.Error(), "--project p ") || len(c.Requests()) > before {
		t.Errorf("got %v, after %q", err, c.Requests()[before:])
	}
}
