apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
staticPodPath: /etc/kubernetes/manifests
fileCheckFrequency: 2s
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}}
authorization: {mode: AlwaysAllow}
registerWithTaints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
resolvConf: ""
# So that logs rotate within seconds, and none is deleted.
containerLogMaxSize: 30Ki
containerLogMaxFiles: 200
containerLogMonitorInterval: 3s
# What a node inside a namespace cannot do.
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
oomScoreAdj: 0
evictionHard: {memory.available: 1Mi}
