package failure

import (
	"slices"

	"github.com/log2span/log2span/internal/kube"
)

// Rows are the lines that are read. The first row that fits a line counts, so
// the rows for any error of a logger come last.
var Rows = slices.Concat(apiserverRows, controllerRows, otherKlogRows, etcdRows, datastoreRows, crashRows)

// Some lines are no event, but tell of the one before them.
const (
	loadedAdmission = "admission" // only an API server loads it
	// A failure to connect can take several lines.
	startOfDial = "dial"
	// repeatedWebhook is the error that follows the warning of a webhook that failed open.
	repeatedWebhook = "webhook"
)

const (
	expiredError = `x509: certificate has expired or is not yet valid: current time 2026-03-04T10:00:01Z is after 2026-03-01T08:00:00Z`
	statusError  = `E status.go:71] apiserver received an error that is not an metav1.Status: `
)

// apiserverRows are from k8s.io/apiserver, kube-aggregator and cmd/kube-apiserver. From
// 1.31 most errors are wrapped as "Unhandled Error" err="...", which the reader undoes.
var apiserverRows = []Row{
	{
		Begins: "Version: v", Marker: "Version: v", Versions: "all", Kind: kube.APIServerStarted, take: version,
		Example: `I server.go:147] Version: v1.33.2`, Gives: "detail=v1.33.2",
	}, {
		Begins: "Loaded ", Holds: " mutating admission controller", Marker: "mutating admission c", Versions: "all", Kind: loadedAdmission,
		Example: `I plugins.go:157] Loaded 14 mutating admission controller(s) successfully in the following order: NamespaceLifecycle.`,
	}, {
		Begins: "Serving securely on ", Marker: "Serving securely", Versions: "all", Kind: kube.APIServerServing,
		Example: `I secure_serving.go:211] Serving securely on [::]:6443`,
	}, {
		Begins: "Shutting down kubernetes service endpoint reconciler", Marker: "down kubernetes service", Versions: "all", Kind: kube.APIServerStopped,
		Example: `I controller.go:128] Shutting down kubernetes service endpoint reconciler`,
	},

	{
		Begins: "grpc: addrConn.createTransport failed to connect to {", Holds: "Err", Marker: "createTransport", Versions: "all",
		Kind: kube.EtcdUnreachable, take: failedDial,
		Example: `W logging.go:55] [core] [Channel #1 SubChannel #2]grpc: addrConn.createTransport failed to connect to {Addr: "127.0.0.1:2379", ` +
			`ServerName: "127.0.0.1:2379", }. Err: connection error: desc = "transport: Error while dialing: dial tcp 127.0.0.1:2379: connect: connection refused"`,
		Gives: "subject=127.0.0.1:2379 reason=connection refused local",
	}, {
		Begins: "grpc: addrConn.createTransport failed to connect to {", Marker: "createTransport", Versions: "1.25 to 1.27", Kind: startOfDial,
		Example: `W logging.go:59] [core] [Channel #1 SubChannel #2] grpc: addrConn.createTransport failed to connect to {`,
	}, {
		Begins: "watch chan error: etcdserver: no leader", Marker: "no leader", Versions: "all", Kind: kube.NoLeader,
		Example: `E watcher.go:335] watch chan error: etcdserver: no leader`, Gives: "reason=no leader",
	}, {
		Begins: wrapsError, Holds: "unable to transform key", Marker: "cacher.go:/", Versions: "all", Kind: kube.KMSFailed, take: kms,
		Example: `W reflector.go:539] storage/cacher.go:/secrets: failed to list *core.Secret: unable to transform key "/registry/secrets/shop/db": ` +
			`rpc error: code = Unavailable desc = connection error: desc = "transport: Error while dialing: dial unix /run/kms.sock: connect: connection refused"`,
		Gives: "subject=/run/kms.sock reason=connection refused resource=secrets",
	}, {
		Holds: "crypt DEK", Versions: "all", Kind: kube.KMSFailed, take: kms,
		Example: statusError + `&fmt.wrapError{}: failed to encrypt DEK, error: rpc error: code = DeadlineExceeded desc = context deadline exceeded`,
		Gives:   "reason=no answer",
	}, {
		Holds: "KMS Provider ", Versions: "from 1.25", Kind: kube.KMSFailed, take: kms,
		Example: `E controller.go:184] failed to perform status section of the healthz check for KMS Provider vault, error: context deadline exceeded`,
		Gives:   "subject=vault reason=no answer",
	}, {
		Holds: " with keyID ", Versions: "from 1.27", Kind: kube.KMSFailed, take: kms,
		Example: statusError + `&errors.errorString{}: EDEK with keyID "1" expired at 2026-03-04T09:58:00Z`,
	}, {
		Begins: "failed to encrypt data", Versions: "from 1.27", Kind: kube.KMSFailed, take: kms,
		Example: `E transformer.go:179] "failed to encrypt data" err="got unexpected nil transformer"`,
	}, {
		Begins: "failed to decrypt data", Versions: "from 1.27", Kind: kube.KMSFailed, take: kms,
		Example: `E transformer.go:163] "failed to decrypt data" err="rpc error: code = DeadlineExceeded desc = context deadline exceeded"`,
		Gives:   "reason=no answer",
	}, {
		Begins: "failed to create connection to unix socket", Versions: "all", Kind: kube.KMSFailed, take: kms,
		Example: `E grpc_service.go:70] "failed to create connection to unix socket" err="dial unix /run/kms.sock: connect: no such file or directory"`,
		Gives:   "subject=/run/kms.sock reason=no such file",
	}, {
		Begins: wrapsError, Holds: "conversion webhook for ", Marker: "cacher.go:/", Versions: "from 1.15", Kind: kube.ConversionFailed, take: conversion,
		Example: `E cacher.go:478] cacher (crates.fruit.example.com): unexpected ListAndWatch error: failed to list fruit.example.com/v1beta1, Kind=Crate: ` +
			`conversion webhook for fruit.example.com/v1, Kind=Crate failed: Post "https://hook.shop.svc:443/convert?timeout=30s": ` +
			`no endpoints available for service "hook"; reinitializing...`,
		Gives: "subject=Crate.fruit.example.com reason=no endpoints detail=hook.shop.svc resource=crates.fruit.example.com",
	}, {
		Begins: wrapsError, Versions: "all", Kind: kube.EtcdCallFailed, take: failedCall,
		Example: statusError + `rpctypes.EtcdError{code:0xe, desc:"etcdserver: request timed out"}: etcdserver: request timed out`,
		Gives:   "reason=request timed out",
	}, {
		Begins: wrapsError, Holds: "http: Handler timeout", Versions: "all", Kind: kube.HandlerAborted,
		Example: statusError + `&errors.errorString{s:"http: Handler timeout"}: http: Handler timeout`, Gives: "reason=handler timeout",
	}, {
		Begins: errorWrappers[0], Holds: "write tcp ", Versions: "all", Kind: routine, // it repeats the line on the response
		Example: statusError + `&net.OpError{}: write tcp 192.0.2.10:6443->10.244.3.88:47310: write: broken pipe`,
	}, {
		Begins: "cacher (", Holds: "unexpected ListAndWatch error", Versions: "all", Kind: kube.WatchCacheFailed, take: all(cachedResource, resourceIsSubject),
		Example: `E cacher.go:478] cacher (pods): unexpected ListAndWatch error: failed to list *core.Pod: context deadline exceeded; reinitializing...`,
		Gives:   "subject=pods reason=no answer resource=pods",
	}, {
		Begins: "Forcing ", Holds: "watcher close due to unresponsiveness", Marker: "unresponsiveness", Versions: "all", Kind: kube.WatcherClosed, take: closedWatcher,
		Example: `I cache_watcher.go:205] Forcing pods watcher close due to unresponsiveness: key: "/pods", labels: "", fields: "". len(c.input) = 10`,
		Gives:   "subject=pods resource=pods",
	},

	{
		Begins: "Timeout or abort while handling", Versions: "from 1.31", Kind: kube.RequestTimedOut, take: request,
		Example: `E wrap.go:53] "Timeout or abort while handling" logger="UnhandledError" method="PUT" ` +
			`URI="/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler?timeout=5s" auditID="3f6b1c52"`,
		Gives: "subject=leases detail=PUT resource=leases",
	}, {
		Begins: "timeout or abort while handling", Versions: "1.20 to 1.30", Kind: kube.RequestTimedOut, take: request,
		Example: `E wrap.go:54] timeout or abort while handling: method=GET URI="/api/v1/nodes/n1?timeout=10s" audit-ID="3f6b1c52"`,
		Gives:   "subject=nodes detail=GET resource=nodes",
	}, {
		Begins: "Observed a panic", Holds: "because serving request timed out", Versions: "to 1.19", Kind: kube.RequestTimedOut,
		Example: `E runtime.go:78] Observed a panic: &errors.errorString{s:"killing connection/stream because serving request timed out and response had been started"}`,
	}, {
		Begins: "Post-timeout activity", Versions: "from 1.31", Kind: kube.HandlerAborted, take: request,
		Example: `E timeout.go:140] "Post-timeout activity" logger="UnhandledError" timeElapsed="4.1ms" method="GET" path="/api/v1/pods" result=null`,
		Gives:   "subject=pods detail=GET resource=pods",
	}, {
		Begins: "post-timeout activity", Versions: "1.22 to 1.30", Kind: kube.HandlerAborted, take: request,
		Example: `E timeout.go:142] post-timeout activity - time-elapsed: 3.2ms, GET "/api/v1/namespaces/shop/pods" result: <nil>`,
		Gives:   "subject=pods detail=GET resource=pods",
	}, {
		Begins: "FinishRequest: post-timeout activity", Versions: "from 1.22", Kind: kube.HandlerAborted,
		Example: `E finisher.go:175] FinishRequest: post-timeout activity - time-elapsed: 178µs, panicked: false, err: context canceled, panic-reason: <nil>`,
		Gives:   "reason=canceled",
	}, {
		Begins: "apiserver was unable to ", Versions: "all", Kind: kube.ResponseFailed, take: unanswered,
		Example: `E writers.go:123] apiserver was unable to write a JSON response: write tcp 192.0.2.10:6443->10.244.3.88:47310: write: connection timed out`,
		Gives:   "subject=10.244.3.88 reason=connection lost",
	},

	{
		Begins: "Failed calling webhook, failing ", Marker: "webhook, failing", Versions: "all", Kind: kube.WebhookFailed, take: failedWebhook,
		Example: `W dispatcher.go:217] Failed calling webhook, failing closed gate.example.com: failed calling webhook "gate.example.com": ` +
			`failed to call webhook: Post "https://gate.shop.svc:443/admit?timeout=10s": tls: failed to verify certificate: ` + expiredError,
		Gives: "subject=gate.example.com reason=certificate expired detail=closed expired=2026-03-01T08:00:00Z",
	}, {
		Begins: "failed calling webhook ", Versions: "all", Kind: repeatedWebhook, take: all(subjectAfter("webhook "), detailIs("open")),
		Example: `E dispatcher.go:213] failed calling webhook "gate.example.com": failed to call webhook: context deadline exceeded`,
		Gives:   "webhook-failed subject=gate.example.com reason=no answer detail=open",
	}, {
		Begins: "Failed to make webhook authenticator request", Versions: "all", Kind: kube.AuthWebhookFailed, take: subjectIs("authentication"),
		Example: `E webhook.go:154] Failed to make webhook authenticator request: Post "https://127.0.0.1:21362/authenticate?timeout=30s": ` +
			`dial tcp 127.0.0.1:21362: connect: connection refused`,
		Gives: "subject=authentication reason=connection refused",
	}, {
		Begins: "Failed to make webhook authorizer request", Versions: "all", Kind: kube.AuthWebhookFailed, take: subjectIs("authorization"),
		Example: `E webhook.go:224] Failed to make webhook authorizer request: context deadline exceeded`, Gives: "subject=authorization reason=no answer",
	}, {
		Begins: "Unable to authenticate the request", Holds: `Post "`, Versions: "all", Kind: kube.AuthWebhookFailed, take: subjectIs("authentication"),
		Example: `E authentication.go:73] "Unable to authenticate the request" err="[invalid bearer token, Post \"https://sso.example.com/review\": context deadline exceeded]"`,
		Gives:   "subject=authentication reason=no answer",
	}, {
		Begins: "Unable to authenticate the request", Versions: "all", Kind: kube.CertificateRefused, take: refusedLogin,
		Example: `E authentication.go:73] "Unable to authenticate the request" err="[` + expiredError + `]"`,
		Gives:   "reason=certificate expired party=client expired=2026-03-01T08:00:00Z",
	}, {
		Begins: "Unable to authenticate the request", Versions: "all", Kind: kube.AuthenticationFailed,
		Example: `E authentication.go:53] Unable to authenticate the request due to an error: [invalid bearer token, Token has expired.]`, Gives: "reason=invalid token",
	}, {
		Begins: "http: TLS handshake error from ", Marker: "error: tls: ", Versions: "all", Kind: kube.CertificateRefused, take: refused(kube.PartyClient),
		Example: `I log.go:245] http: TLS handshake error from 192.0.2.41:50122: remote error: tls: bad certificate`,
		Gives:   "subject=192.0.2.41 reason=own certificate refused party=client",
	},

	{
		Begins: "* failed with: failing or missing response", Versions: "from 1.15", Kind: kube.APIServiceFailed, take: apiService,
		Example: `E remote_available_controller.go:462] "Unhandled Error" err="v1beta1.metrics.k8s.io failed with: failing or missing response from ` +
			`https://10.96.7.1:443/apis/metrics.k8s.io/v1beta1: context deadline exceeded" logger="UnhandledError"`,
		Gives: "subject=v1beta1.metrics.k8s.io reason=no answer",
	}, {
		Begins: "* failed with: ", Versions: "to 1.14", Kind: kube.APIServiceFailed, take: all(withReason, apiService),
		Example: `E available_controller.go:311] v1beta1.metrics.k8s.io failed with: Get https://10.96.7.1:443: dial tcp 10.96.7.1:443: i/o timeout`,
		Gives:   "subject=v1beta1.metrics.k8s.io reason=i/o timeout",
	}, {
		Begins: "loading OpenAPI spec for ", Versions: "all", Kind: kube.APIServiceFailed, take: all(withReason, subjectAfter(" for ")),
		Example: `E controller.go:116] loading OpenAPI spec for "v1beta1.metrics.k8s.io" failed with: failed to retrieve openAPI spec, ` +
			`http error: ResponseCode: 503, Body: service unavailable`,
		Gives: "subject=v1beta1.metrics.k8s.io reason=service unavailable",
	}, {
		Begins: "Error updating APIService ", Versions: "from 1.28", Kind: kube.APIServiceFailed, take: all(withReason, subjectAfter("APIService ")),
		Example: `E controller.go:146] Error updating APIService "v1beta1.metrics.k8s.io" with err: failed to download v1beta1.metrics.k8s.io: ` +
			`failed to retrieve openAPI spec, http error: ResponseCode: 503, Body: service unavailable`,
		Gives: "subject=v1beta1.metrics.k8s.io reason=service unavailable",
	}, {
		Begins: "changing APIService availability", Marker: "APIService availability", Versions: "at -v=2", Kind: kube.APIServiceFailed, take: becameUnavailable,
		Example: `I available_controller.go:474] "changing APIService availability" name="v1beta1.metrics.k8s.io" oldStatus="True" newStatus="False" ` +
			`message="endpoints for service/metrics-server in \"kube-system\" have no addresses with port name \"https\"" reason="MissingEndpoints"`,
		Gives: "subject=v1beta1.metrics.k8s.io reason=no endpoints",
	}, {
		Begins: "* check failed: ", Marker: "check failed: ", Versions: "at -v=2", Kind: kube.Unhealthy, take: failedCheck,
		Example: `I healthz.go:261] etcd,etcd-readiness check failed: readyz`, Gives: "detail=etcd",
	}, {
		Begins: "Found stale data, removed previous endpoints", Versions: "all", Kind: routine, // also at a first start
		Example: `E controller.go:95] Found stale data, removed previous endpoints on kubernetes service, apiserver didn't exit successfully previously`,
	}, {
		Program: EtcdClient, Begins: "retrying of unary invoker failed", Marker: "unary invoker", Versions: "3.3 to 3.7", Kind: kube.EtcdCallFailed, take: clientCall,
		Example: `{"level":"warn","logger":"etcd-client","caller":"v3@v3.6.4/retry_interceptor.go:65","msg":"retrying of unary invoker failed",` +
			`"attempt":0,"error":"rpc error: code = ResourceExhausted desc = etcdserver: mvcc: database space exceeded"}`,
		Gives: "alarm subject=NOSPACE reason=no space",
	},
}

// controllerRows are from client-go's tools/leaderelection and rest.
var controllerRows = []Row{
	{
		Program: Controller, Begins: "failed to renew lease ", Marker: "to renew lease", Versions: "to 1.34", Kind: kube.LeaseLost, take: lease,
		Example: `I leaderelection.go:297] failed to renew lease kube-system/kube-scheduler: timed out waiting for the condition`,
		Gives:   "subject=kube-system/kube-scheduler reason=no answer",
	}, {
		Program: Controller, Begins: "Failed to renew lease", Marker: "to renew lease", Versions: "1.37", Kind: kube.LeaseLost, take: lease,
		Example: `I leaderelection.go:299] "Failed to renew lease" lock="kube-system/kube-scheduler" err="context deadline exceeded"`,
		Gives:   "subject=kube-system/kube-scheduler reason=no answer",
	}, {
		Program: Controller, Begins: "error retrieving resource lock", Versions: "to 1.34", Kind: kube.LeaseRenewalFailed, take: lease,
		Example: `E leaderelection.go:448] error retrieving resource lock shop/picker: etcdserver: leader changed`, Gives: "subject=shop/picker reason=leader changed",
	}, {
		Program: Controller, Begins: "Error retrieving lease lock", Versions: "1.37", Kind: kube.LeaseRenewalFailed, take: lease,
		Example: `E leaderelection.go:452] "Error retrieving lease lock" err="context deadline exceeded" lock="shop/picker"`, Gives: "subject=shop/picker reason=no answer",
	}, {
		Program: Controller, Begins: "Failed to update lock", Versions: "to 1.34", Kind: kube.LeaseRenewalFailed, take: all(withReason, lease),
		Example: `E leaderelection.go:441] Failed to update lock optimistically: Put "https://127.0.0.1:6443/apis/coordination.k8s.io/v1/namespaces/shop/leases/picker?timeout=5s": ` +
			`net/http: request canceled (Client.Timeout exceeded while awaiting headers), falling back to slow path`,
		Gives: "subject=shop/picker reason=no answer",
	}, {
		Program: Controller, Begins: "Failed to update lease", Versions: "1.37", Kind: kube.LeaseRenewalFailed, take: all(hasLock, withReason, lease),
		Example: `E leaderelection.go:488] "Failed to update lease" err="context deadline exceeded" lock="shop/picker"`, Gives: "subject=shop/picker reason=no answer",
	}, {
		Program: Controller, Holds: "lease exists, will retry", Versions: "all", Kind: kube.LeaseRenewalFailed, take: all(withReason, lease), // a kubelet's
		Example: `E controller.go:145] "Failed to ensure lease exists, will retry" ` +
			`err="Get \"https://192.0.2.10:6443/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/n1?timeout=10s\": context deadline exceeded"`,
		Gives: "subject=kube-node-lease/n1 reason=no answer",
	}, {
		Program: Controller, Holds: "lection lost", Versions: "all", Kind: kube.FatalExit, take: all(onlyFor(kube.ReasonLeaseLost), ownWords),
		Example: `E server.go:319] "Leaderelection lost"`, Gives: "reason=lease lost detail=Leaderelection lost caller=server.go:319",
	}, {
		Program: Controller, Begins: "Waited for ", Holds: "client-side throttling", Marker: "side throttling", Versions: "1.21 to 1.32", Kind: kube.ClientThrottled, take: throttled,
		Example: `I request.go:700] Waited for 1.18s due to client-side throttling, not priority and fairness, request: GET:https://10.96.0.1:443/api/v1/namespaces/shop/secrets/a`,
		Gives:   "subject=secrets detail=GET resource=secrets waited=1.18s",
	}, {
		Program: Controller, Begins: "Waited before sending request", Marker: "side throttling", Versions: "from 1.33", Kind: kube.ClientThrottled, take: throttled,
		Example: `I request.go:752] "Waited before sending request" delay="1.18s" reason="client-side throttling, not priority and fairness" verb="PUT" ` +
			`URL="https://10.96.0.1:443/apis/apps/v1/namespaces/shop/deployments/web"`,
		Gives: "subject=deployments detail=PUT resource=deployments waited=1.18s",
	}, {
		Program: Controller, Begins: "Throttling request took ", Marker: "Throttling request", Versions: "to 1.20", Kind: kube.ClientThrottled, take: throttled,
		Example: `I request.go:655] Throttling request took 1.04s, request: GET:https://10.96.0.1:443/api/v1/nodes?limit=500`,
		Gives:   "subject=nodes detail=GET resource=nodes waited=1.04s",
	},
}

var otherKlogRows = []Row{
	{
		Program: ControlPlane, Begins: "command failed", Versions: "from 1.23", Kind: kube.FatalExit, take: ownWords,
		Example: `E run.go:72] "command failed" err="failed to listen on 0.0.0.0:6443: listen tcp 0.0.0.0:6443: bind: address already in use"`,
		Gives:   "reason=address already in use detail=command failed: failed to listen on …: listen tcp …: bind: address already in use caller=run.go:72",
	}, {
		Program: ControlPlane, Versions: "all", Kind: kube.FatalExit, take: all(isFatal, ownWords),
		Example: `F instance.go:226] Error creating leases: error creating storage factory: context deadline exceeded`,
		Gives:   "reason=no answer detail=Error creating leases: error creating storage factory: context deadline exceeded caller=instance.go:226",
	}, {
		Program: Controller, Holds: "mvcc: database space exceeded", Versions: "all", Kind: kube.Alarm, take: alarm, // the apiserver passes etcd's error on
		Example: `E controller.go:195] "Failed to update lease" err="etcdserver: mvcc: database space exceeded"`, Gives: "subject=NOSPACE",
	}, {
		Program: ControlPlane, Holds: "x509: ", Versions: "all", Kind: kube.CertificateRefused, take: refusedServer,
		Example: `E reflector.go:150] Failed to watch *v1.Node: failed to list *v1.Node: Get "https://192.0.2.10:6443/api/v1/nodes?limit=500": ` +
			`tls: failed to verify certificate: x509: certificate signed by unknown authority`,
		Gives: "subject=192.0.2.10:6443 reason=certificate not trusted party=apiserver",
	}, {
		Program: ControlPlane, Holds: "conversion webhook for ", Versions: "from 1.15", Kind: kube.ConversionFailed, take: conversion,
		Example: `E reflector.go:150] Failed to watch *v1.PartialObjectMetadata: conversion webhook for fruit.example.com/v1, Kind=Crate failed: ` +
			`Post "https://hook.shop.svc:443/convert?timeout=30s": service "hook" not found`,
		Gives: "subject=Crate.fruit.example.com reason=no endpoints detail=hook.shop.svc",
	}, {
		Program: ControlPlane, Begins: "http: Accept error", Marker: "Accept error", Versions: "all", Kind: kube.ErrorLine, take: ownWords,
		Example: `I log.go:245] http: Accept error: accept tcp [::]:6443: accept4: too many open files; retrying in 1s`,
		Gives:   "detail=http: Accept error: accept tcp …: …: too many open files; retrying in … caller=log.go:245",
	}, {
		Program: ControlPlane, Holds: `namespaces "kube-system" not found`, Versions: "all", Kind: routine, // at a cluster's first start
		Example: `E controller.go:145] "Failed to ensure lease exists, will retry" err="namespaces \"kube-system\" not found" interval="200ms"`,
	}, {
		Program: ControlPlane, Holds: "the object has been modified; please apply", Versions: "all", Kind: routine, // a conflict, which is tried again
		Example: `E controller.go:195] "Failed to update lease" err="Operation cannot be fulfilled on leases.coordination.k8s.io \"a\": ` +
			`the object has been modified; please apply your changes to the latest version and try again"`,
	}, {
		Begins: wrapsError, Versions: "all", Kind: kube.ErrorLine, take: ownWords,
		Example: statusError + `&errors.errorString{s:"context canceled"}: context canceled`,
		Gives:   "reason=canceled detail=request failed: context canceled caller=status.go:71",
	}, {
		Program: ControlPlane, Versions: "all", Kind: kube.ErrorLine, take: ownWords,
		Example: `E repairip.go:372] "Unhandled Error" err="the ClusterIP [IPv4]: 10.96.9.1 for Service shop/web-j4k8t is not allocated; repairing" logger="UnhandledError"`,
		Gives:   "detail=the ClusterIP …: … for Service … is not allocated; repairing caller=repairip.go:372",
	},
}

// datastoreRows are from kine's and k8s-dqlite's pkg/server and pkg/logstructured, from k3s, and from systemd.
var datastoreRows = []Row{
	{
		Program: Datastore, Begins: "Compact failed", Versions: "kine", Kind: kube.CompactionFailed, take: datastore,
		Example: `level=error msg="Compact failed: failed to compact to revision 9000: database is locked"`, Gives: "reason=database is locked",
	}, {
		Program: Datastore, Begins: "failed to compact", Versions: "kine, k8s-dqlite", Kind: kube.CompactionFailed, take: datastore,
		Example: `level=error msg="failed to compact to revision 9000: context deadline exceeded"`, Gives: "reason=no answer",
	}, {
		Program: K3s, Holds: "lection lost", Versions: "k3s, RKE2", Kind: kube.FatalExit, take: all(onlyFor(kube.ReasonLeaseLost), ownWords),
		Example: `level=fatal msg="leaderelection lost for k3s"`, Gives: "reason=lease lost detail=leaderelection lost for …",
	}, {
		Program: K3s, Versions: "k3s, RKE2, kine", Kind: kube.FatalExit, take: all(isFatal, ownWords),
		Example: `level=fatal msg="starting kubernetes: preparing server: creating storage endpoint: building kine: dial tcp 192.0.2.5:5432: connect: connection refused"`,
		Gives:   "reason=connection refused detail=starting kubernetes: preparing server: creating storage endpoint: building kine: dial tcp …: connect: connection refused",
	}, {
		Program: Datastore, Versions: "kine, k8s-dqlite", Kind: kube.DatastoreFailed,
		take:    all(onlyFor(kube.ReasonLocked, kube.ReasonClosed, kube.ReasonCorrupt), datastore),
		Example: `level=error msg="error in txn: exec (try: 500): database is locked"`, Gives: "reason=database is locked",
	}, {
		Program: Datastore, Holds: "dqlite leader", Versions: "k8s-dqlite", Kind: kube.DatastoreFailed, take: datastore,
		Example: `level=error msg="error in txn: failed to create dqlite connection: no available dqlite leader server found"`, Gives: "reason=no leader detail=dqlite",
	}, {
		Program: Datastore, Holds: "database or disk is full", Versions: "kine", Kind: kube.DatastoreFailed, take: datastore,
		Example: `level=error msg="error in txn: database or disk is full"`, Gives: "reason=disk full",
	}, {
		Program: Datastore, Begins: "error in txn", Versions: "kine, k8s-dqlite", Kind: kube.ErrorLine, take: failedQuery,
		Example: `level=error msg="error in txn: query (try: 0): context canceled"`, Gives: "reason=canceled detail=error in txn: query (try: …): context canceled",
	}, {
		Program: Datastore, Begins: "error while range on ", Versions: "kine, k8s-dqlite", Kind: kube.ErrorLine, take: failedQuery,
		Example: `level=error msg="error while range on /registry/pods/ /registry/pods0: dial tcp 192.0.2.5:3306: connect: connection refused"`,
		Gives:   "datastore-failed subject=192.0.2.5:3306 reason=connection refused",
	}, {
		Program: K3s, Begins: "Failed to test data store connection", Marker: "test data store", Versions: "k3s, RKE2", Kind: kube.ErrorLine, take: ownWords,
		Example: `level=info msg="Failed to test data store connection: context deadline exceeded"`,
		Gives:   "reason=no answer detail=Failed to test data store connection: context deadline exceeded",
	}, {
		Program: K3s, Begins: "Failed to test etcd connection", Marker: "test etcd conn", Versions: "later k3s, RKE2", Kind: kube.ErrorLine, take: ownWords,
		Example: `level=info msg="Failed to test etcd connection: context deadline exceeded"`,
		Gives:   "reason=no answer detail=Failed to test etcd connection: context deadline exceeded",
	}, {
		Program: K3s, Versions: "k3s, RKE2, kine", Kind: kube.ErrorLine, take: ownWords,
		Example: `level=error msg="Failed to check local etcd status for learner management: context deadline exceeded"`,
		Gives:   "reason=no answer detail=Failed to check local etcd status for learner management: context deadline exceeded",
	},

	{
		Program: Systemd, Begins: "Stopping ", Holds: "k8s-dqlite", Marker: "dqlite...", Versions: "MicroK8s", Kind: kube.DatastoreStopped, take: datastore,
		Example: `Stopping Service for snap application microk8s.daemon-k8s-dqlite...`, Gives: "detail=dqlite",
	}, {
		Program: Systemd, Begins: "* Main process exited", Marker: "Main process exited", Versions: "all", Kind: kube.ProcessExited, take: exited,
		Example: `k3s.service: Main process exited, code=exited, status=1/FAILURE`, Gives: "subject=k3s detail=1/FAILURE",
	},
}
