package engine

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// storedEvent is as follow and the connector first stored one. It must never change.
const storedEvent = `{"trace":"FMlW3/aDNNd+H2CqXig9/A==","span":"QPXaNuYKApo=","kind":7,"operation":"member-described",
"start":1798190421030453500,"end":1798190421030453500,"emitter":2,
"source":{"Service":"etcd","Host":"cp1","Namespace":"kube-system","Pod":"etcd-cp1","Container":"etcd","Member":"","Cluster":""},
"log":"/var/log/etcd.log","node":"cp1","event":{"Kind":"member-described","Subject":"","Term":0,"Time":0,"Repeats":0,"Reason":"",
"Detail":"3.6.17","Party":"","Resource":"","Caller":"","Waited":0,"Bytes":0,"Expired":0,"Local":false,"Restart":false,"Writer":"","To":"",
"Member":{"Name":"etcd-1","Version":"3.6.17","Address":"","PeerAddress":"","Heartbeat":100000000,"Voters":null,
"Peers":[{"Name":"etcd-1","Address":"127.0.0.1:44237"}]}}}`

func TestAStoredEventOpensWhole(t *testing.T) {
	var r Remembered
	decoder := json.NewDecoder(strings.NewReader(storedEvent))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		t.Fatal(err)
	}
	got := r.trace()
	if got.Root.Kind != tree.KindEvent || got.Emitter != tree.Etcd || got.Event.Member.Name != "etcd-1" || got.Root.ID.String() != "40f5da36e60a029a" {
		t.Errorf("%+v %+v", got, got.Root)
	}
}

func TestAFloodOfOneEventPushesNoOtherOut(t *testing.T) {
	var m memory
	add := func(id int, kind string) {
		m.add(Remembered{Span: fmt.Append(nil, id), Event: tree.Event{Kind: kind}})
	}
	add(0, kube.VotersListed)
	for id := range 10 * maxRemembered {
		add(1+id, kube.SlowFdatasync)
	}
	if len(m.events) != 1+rememberedAlike || m.events[0].Event.Kind != kube.VotersListed {
		t.Errorf("%+v", m.events)
	}
}
