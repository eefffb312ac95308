// Package fakecluster is an apiserver, on loopback, that has nothing but logs.
// Each node is a folder that stands for its file system, and its pods are those
// that have logs there. It answers as kube-apiserver and the kubelet do.
package fakecluster

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Token is the one that the server accepts.
const Token = "fake-token"

// A Server must not have its fields changed during a request.
type Server struct {
	*httptest.Server
	// Root has a folder for each node.
	Root string
	// Version is what /version gives.
	Version string
	// AuditLog, if set, is the file on each node that the apiservers' flags lead to.
	AuditLog string
	// Forbidden lists what the user may not get: "pods", "pods/log" or "nodes/proxy".
	Forbidden []string
	// Intercept, if set, gets each request first, and may pass it on.
	Intercept func(w http.ResponseWriter, r *http.Request, next http.Handler)

	mu       sync.Mutex
	requests []string
}

// Start starts a server, which the caller closes.
func Start(root string) *Server {
	s := &Server{Root: root, Version: "v1.34.3"}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /version", func(w http.ResponseWriter, _ *http.Request) { reply(w, object{"gitVersion": s.Version}) })
	routes.HandleFunc("GET /api/v1/namespaces/{namespace}/pods", s.guard("pods", s.listPods))
	routes.HandleFunc("GET /api/v1/namespaces/{namespace}/pods/{pod}/log", s.guard("pods/log", s.podLog))
	routes.HandleFunc("GET /api/v1/nodes/{node}/proxy/logs/", s.guard("nodes/proxy", s.nodeFile))
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.String())
		s.mu.Unlock()
		if s.Intercept != nil {
			s.Intercept(w, r, routes)
		} else {
			routes.ServeHTTP(w, r)
		}
	}))
	s.EnableHTTP2 = true
	s.StartTLS()
	return s
}

// Requests returns the method and the URL of each request so far.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Kubeconfig returns one whose context "fake" leads to the server.
func (s *Server) Kubeconfig() string {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: fake
contexts: [{name: fake, context: {cluster: fake-cluster, user: fake-user}}]
clusters: [{name: fake-cluster, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: fake-user, user: {token: %s}}]
`, s.URL, base64.StdEncoding.EncodeToString(authority), Token)
}

// PodFolder returns where a node keeps the logs of a static pod's container.
func PodFolder(root, node, namespace, container string) string {
	return filepath.Join(root, node, "var/log/pods", namespace+"_"+container+"-"+node+"_0123456789abcdef0123456789abcdef", container)
}

type object = map[string]any

func reply(w http.ResponseWriter, body object) { _ = json.NewEncoder(w).Encode(body) }

// Refuse answers with a Status object.
func Refuse(w http.ResponseWriter, code int, message string) {
	w.WriteHeader(code)
	reply(w, object{"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": message, "code": code})
}

func (s *Server) guard(resource string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+Token:
			Refuse(w, http.StatusUnauthorized, "Unauthorized")
		case slices.Contains(s.Forbidden, resource):
			Refuse(w, http.StatusForbidden, fmt.Sprintf("User %q cannot get resource %q", "fake-user", resource))
		default:
			next(w, r)
		}
	}
}

func (s *Server) glob(pattern ...string) []string {
	found, _ := filepath.Glob(filepath.Join(s.Root, filepath.Join(pattern...)))
	return found
}

func (s *Server) listPods(w http.ResponseWriter, r *http.Request) {
	pods := []object{}
	for _, folder := range s.glob("*/var/log/pods", r.PathValue("namespace")+"_*", "*") {
		below, _ := filepath.Rel(s.Root, folder)
		parts := strings.Split(filepath.ToSlash(below), "/")
		node, names, name := parts[0], strings.Split(parts[4], "_"), parts[5]
		container := object{"name": name}
		if s.AuditLog != "" {
			container["command"] = []string{name, "--audit-log-path=/audit/" + filepath.Base(s.AuditLog)}
			container["volumeMounts"] = []object{{"name": "audit", "mountPath": "/audit"}}
		}
		volume := object{"name": "audit", "hostPath": object{"path": filepath.ToSlash(filepath.Dir(s.AuditLog))}}
		pods = append(pods, object{
			"metadata": object{"namespace": names[0], "name": names[1], "uid": "mirror", "annotations": object{"kubernetes.io/config.hash": names[2]}},
			"spec":     object{"nodeName": node, "containers": []object{container}, "volumes": []object{volume}},
			"status":   object{"containerStatuses": []object{{"name": name, "restartCount": len(s.glob(below, "*.log")) - 1}}},
		})
	}
	reply(w, object{"kind": "PodList", "items": pods})
}

// podLog gives the live file of a run, with each line's stamp but without its stream and tag.
func (s *Server) podLog(w http.ResponseWriter, r *http.Request) {
	runs := s.glob("*/var/log/pods", r.PathValue("namespace")+"_"+r.PathValue("pod")+"_*", r.FormValue("container"), "*.log")
	if r.FormValue("previous") == "true" && len(runs) > 0 {
		runs = runs[:len(runs)-1]
	}
	if len(runs) == 0 {
		Refuse(w, http.StatusBadRequest, "previous terminated container not found")
		return
	}
	file, err := os.Open(runs[len(runs)-1])
	if err != nil {
		Refuse(w, http.StatusInternalServerError, err.Error())
		return
	}
	defer file.Close()
	since, _ := time.Parse(time.RFC3339, r.FormValue("sinceTime"))
	out, lines := bufio.NewWriterSize(w, 32<<10), bufio.NewScanner(file)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		stamp, text, _ := strings.Cut(lines.Text(), " stderr F ")
		if at, _ := time.Parse(time.RFC3339, stamp); !at.Before(since) {
			fmt.Fprintln(out, stamp, text)
		}
	}
	_ = out.Flush() // the client has gone
}

func (s *Server) nodeFile(w http.ResponseWriter, r *http.Request) {
	node := r.PathValue("node")
	files := http.FileServer(http.Dir(filepath.Join(s.Root, node, "var/log")))
	http.StripPrefix("/api/v1/nodes/"+node+"/proxy/logs", files).ServeHTTP(w, r)
}
