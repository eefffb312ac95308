package kube

import "strings"

// IsAPIServerSource reports whether a source file, as a klog header names it, is one that only API servers have.
func IsAPIServerSource(caller string) bool {
	file, _, _ := strings.Cut(caller[strings.LastIndexByte(caller, '/')+1:], ".go")
	switch file {
	case "apf_controller", "apiservice_controller", "autoregister_controller", "available_controller", "cache_watcher", "cacher",
		"crd_finalizer", "crdregistration_controller", "customresource_handler", "dispatcher", "establishing_controller", "finisher",
		"genericapiserver", "handler_discovery", "handler_proxy", "instance", "naming_controller", "remote_available_controller", "repairip",
		"storage_decorator", "storage_rbac", "storage_scheduling", "upgradeaware", "wrap", "writers":
		return true
	}
	return false
}
