# log2span as a sidecar in the apiserver's static pod. Set the image and the
# endpoint, copy this folder to each control-plane node, and name it in kubeadm's
# configuration as "patches: {directory: ...}". Adding or changing it restarts the
# apiserver, so the DaemonSet is the safer choice: see docs/operations.md.
spec:
  containers:
    - name: kube-apiserver # named only to keep it first, where tools expect it
    - name: log2span
      image: localhost/log2span:latest # the name that "make image" gives it
      imagePullPolicy: IfNotPresent
      args:
        - follow
        - /var/log/pods/kube-system_etcd-*/etcd/*.log
        - /var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log
        - /var/log/kubernetes/**/*audit.log
        - --state=/var/lib/log2span
        - --listen=127.0.0.1:9464 # the pod has the node's network
        - --resource=k8s.node.name=$(NODE_NAME)
      env:
        # The pod has the node's DNS too, which knows no Service.
        - name: OTEL_EXPORTER_OTLP_ENDPOINT
          value: http://127.0.0.1:4317
        - name: NODE_NAME
          valueFrom:
            fieldRef: {fieldPath: spec.nodeName}
      # No readiness probe: a Collector that is down must not mark the apiserver unready.
      livenessProbe:
        httpGet: {host: 127.0.0.1, path: /healthz, port: 9464}
        periodSeconds: 30
        timeoutSeconds: 10
      resources:
        requests: {cpu: 10m, memory: 48Mi}
        limits: {cpu: 500m, memory: 256Mi}
      securityContext:
        # The logs belong to root, with mode 0640 or 0600. Their owner needs no capability.
        runAsUser: 0
        runAsGroup: 0
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
      volumeMounts:
        - {name: log2span-pod-logs, mountPath: /var/log/pods, readOnly: true}
        - {name: log2span-audit-logs, mountPath: /var/log/kubernetes, readOnly: true}
        - {name: log2span-state, mountPath: /var/lib/log2span}
  volumes:
    - name: log2span-pod-logs
      hostPath: {path: /var/log/pods, type: Directory}
    - name: log2span-audit-logs
      hostPath: {path: /var/log/kubernetes, type: DirectoryOrCreate}
    - name: log2span-state
      hostPath: {path: /var/lib/log2span, type: DirectoryOrCreate}
