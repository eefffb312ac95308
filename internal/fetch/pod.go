package fetch

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/log2span/log2span/internal/kube"
)

// A pod is the fields of a Kubernetes Pod that say where its logs are.
type pod struct {
	Metadata struct {
		Name, Namespace, UID string
		Annotations          map[string]string
	}
	Spec struct {
		NodeName   string
		Containers []struct {
			Name          string
			Command, Args []string
			VolumeMounts  []struct{ Name, MountPath, SubPath string }
		}
		Volumes []struct {
			Name     string
			HostPath struct{ Path string }
		}
	}
	Status struct {
		ContainerStatuses []struct {
			Name         string
			RestartCount int
			State        struct{ Waiting *struct{} }
			LastState    struct{ Terminated *struct{} }
		}
	}
}

// A container is one of the control plane's.
type container struct {
	namespace, pod, uid, name string
	restarts                  int
	// hasPrevious is true if its last run is not the one that the kubelet gives as the current one.
	hasPrevious bool
}

// file returns the path, below podLogs, of the log of one run.
func (c container) file(run int) string {
	return fmt.Sprintf("/%s_%s_%s/%s/%d.log", c.namespace, c.pod, c.uid, c.name, run)
}

// containers returns those whose logs are wanted.
func (p pod) containers() (found []container) {
	m := p.Metadata
	for _, spec := range p.Spec.Containers {
		// The kubelet knows a static pod by its hash, and not by the UID of its mirror.
		c := container{namespace: m.Namespace, pod: m.Name, uid: cmp.Or(m.Annotations["kubernetes.io/config.hash"], m.UID), name: spec.Name}
		for _, status := range p.Status.ContainerStatuses {
			if status.Name == c.name {
				c.hasPrevious = (status.RestartCount > 0 || status.LastState.Terminated != nil) && status.State.Waiting == nil
				c.restarts = status.RestartCount
			}
		}
		if slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, podLogs+c.file(0)) }) {
			found = append(found, c)
		}
	}
	return found
}

// auditLog returns the file on the node that an apiserver's flags send its audit events to, or "".
func (p pod) auditLog() (onNode string) {
	for _, c := range p.Spec.Containers {
		args := strings.Fields(strings.ReplaceAll(strings.Join(slices.Concat(c.Command, c.Args), " "), "=", " "))
		at := slices.Index(args, "--audit-log-path")
		if c.Name != kube.APIServer || at < 0 || at+1 == len(args) {
			continue
		}
		longest := 0
		for _, mount := range c.VolumeMounts {
			below, inside := strings.CutPrefix(args[at+1]+"/", path.Clean(mount.MountPath)+"/")
			for _, volume := range p.Spec.Volumes {
				if inside && volume.Name == mount.Name && path.IsAbs(volume.HostPath.Path) && len(mount.MountPath) > longest {
					onNode, longest = path.Join(volume.HostPath.Path, mount.SubPath, below), len(mount.MountPath)
				}
			}
		}
	}
	return onNode
}
