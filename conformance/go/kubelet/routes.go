package main

// The kubelet's paths for streams and logs. All that goes over the wire after a stream is accepted is upstream's code.

import (
	"net/http"

	"k8s.io/kubelet/pkg/cri/streaming"
	"k8s.io/kubelet/pkg/cri/streaming/portforward"
	"k8s.io/kubelet/pkg/cri/streaming/remotecommand"
)

func (k *kubelet) routes() http.Handler {
	mux, config := http.NewServeMux(), streaming.DefaultConfig
	idle, opening, protocols := config.StreamIdleTimeout, config.StreamCreationTimeout, config.SupportedRemoteCommandProtocols
	handle := func(pattern string, serve func(http.ResponseWriter, *http.Request, *container) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if running, ok := k.container(r.PathValue("namespace")+"/"+r.PathValue("pod"), r.PathValue("container")); !ok {
				http.Error(w, "container does not exist", http.StatusNotFound)
			} else if err := serve(w, r, running); err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			}
		})
	}

	handle("/exec/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request, c *container) error {
		options, err := remotecommand.NewOptions(r)
		if err == nil {
			remotecommand.ServeExec(w, r, c, r.PathValue("pod"), "", c.spec.Name, r.URL.Query()["command"], options, idle, opening, protocols)
		}
		return err
	})
	handle("/attach/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request, c *container) error {
		options, err := remotecommand.NewOptions(r)
		if err == nil {
			err = c.checkAttach(options)
		}
		if err == nil {
			remotecommand.ServeAttach(w, r, c, r.PathValue("pod"), "", c.spec.Name, options, idle, opening, protocols)
		}
		return err
	})
	// The whole log so far, whatever the options.
	handle("/containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, _ *http.Request, c *container) error {
		_, err := w.Write(c.log.soFar())
		return err
	})
	handle("/portForward/{namespace}/{pod}", func(w http.ResponseWriter, r *http.Request, c *container) error {
		options, err := portforward.NewV4Options(r)
		if err == nil {
			portforward.ServePortForward(w, r, c, r.PathValue("pod"), "", options, idle, opening, config.SupportedPortForwardProtocols)
		}
		return err
	})
	return mux
}
